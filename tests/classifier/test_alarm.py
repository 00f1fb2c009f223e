"""Where a timeout's trace shows the job."""

import pytest

from bot.classifier.formats.alarm import waited_in

FRAMEWORK = "/var/www/app/vendor/laravel/framework/src/Illuminate"
HANDLER = "Illuminate\\Queue\\Worker->Illuminate\\Queue\\{closure}()"
HANDLER_OF_PHP_84 = "Illuminate\\Queue\\Worker->{closure:Illuminate\\Queue\\Worker::registerTimeoutHandler():218}()"
IN_THE_JOB = "#4 /var/www/app/app/Jobs/Sync.php(31): Client->send()"


def trace(place, *below, handler=HANDLER):
    return "\n".join([f"#1 {FRAMEWORK}/Queue/Worker.php(219): Worker->fail()", f"#2 {place}: {handler}", *below])


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (trace("/srv/vendor/symfony/mailer/Transport/Smtp/Stream/SocketStream.php(157)"), "an SMTP call"),
        (trace(f"{FRAMEWORK}/Database/Connection.php(414)", IN_THE_JOB), "a database query at app/Jobs/Sync.php:31"),
        (trace("/srv/vendor/dompdf/dompdf/src/Frame.php(9)", IN_THE_JOB), "dompdf/dompdf at app/Jobs/Sync.php:31"),
        (trace("/app/app/Jobs/Sync.php(12)", handler=HANDLER_OF_PHP_84), "app/Jobs/Sync.php:12"),
        (trace("[internal function]", "#3 /srv/vendor/guzzlehttp/guzzle/src/A.php(4): curl_exec()"), "an HTTP call"),
        (trace("/srv/app/Jobs/Sync.php(12)").replace("\\", "\\\\"), "app/Jobs/Sync.php:12"),
        (trace("[internal function]"), ""),
        (IN_THE_JOB, ""),
    ],
)
def test_the_frames_under_the_alarms_handler_are_the_jobs(text, told):
    assert waited_in(text) == told
