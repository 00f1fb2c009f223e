#!/bin/sh
# The queue-triage collector: prints the state of one Laravel app's queue workers, queues and logs.
# It only reads, masks secrets, and needs no root. It takes about 22 s, and prints under 200 KB.
#
#     cd /var/www/app && sh collector.sh > /tmp/collected.txt
#
# Started as root, it runs the commands on this screen and no others. The PHP below runs as the app's user.
# shellcheck disable=SC2016,SC2089,SC2090

main() {
    cd "${1:-.}" || return 2
    here=$(pwd -P)
    [ ! -f "${here%/releases/*}/current/artisan" ] || cd "${here%/releases/*}/current" || return 2
    [ -f artisan ] || refuse "There is no artisan in $PWD. Run the collector in the Laravel app's folder."
    [ ! -t 2 ] || echo 'Collecting. This takes about 22 seconds.' >&2
    set -- env "PATH=$PATH:/usr/local/bin" "COUNT_GAP=${COUNT_GAP:=20}" sh -c "$START_PHP"
    if [ "$(PATH=/usr/bin:/bin; id -u || echo 0)" = 0 ]; then
        PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
        # The app's user owns storage, or else the folder. Nobody can give a file away, and links are not followed.
        owner=$(stat -c %u:%U storage . 2>/dev/null | sed -n '/^0:/d; /:UNKNOWN$/d; s/.*://p' | head -n 1)
        user=${WORKER_USER:-${owner:-nobody}}
        export CHOSEN_BY_ROOT="${WORKER_USER:+no}"
        # setsid takes root's terminal away.
        if command -v runuser >/dev/null; then set -- setsid -w runuser -u "$user" -- "$@"
        else set -- setsid su -s /bin/sh -c 'exec "$0" "$@"' -- "$user" "$@"; fi
    fi
    # The user's side is given pipes, and never root's own files.
    { { printf '%s\0' "$PROGRAM" && sleep "$COUNT_GAP" && system_facts; } 2>/dev/null | "$@" 2>&1; } | head -c 200000
}

# What only root may be able to see. Anyone else gets as much of it as they are allowed.
system_facts() {
    cd / || return
    echo '@@ supervisor'
    for socket in /run/supervisor.sock /run/supervisor/supervisor.sock; do
        [ ! -w $socket ] || printf '[supervisorctl]\nserverurl=unix://%s\n' $socket | fixed supervisorctl -c /dev/stdin status
    done
    echo '@@ journal'
    [ ! -d /run/systemd/system ] || fixed journalctl -q -n 3000 -o json \
        --output-fields=MESSAGE,UNIT,SYSLOG_IDENTIFIER,_SYSTEMD_UNIT,_PID _PID=1 + "_UID=$(id -u ${user:+"$user"})"
    echo '@@ kernel'
    { fixed dmesg -T || echo unreadable; } | grep -E '^unreadable|Killed process [0-9]+ \(php' | tail -n 10
    echo '@@ cron'
    fixed grep -rhs schedule:run /var/spool/cron /etc/crontabs | grep -v '^ *#' | grep -oE 'cd /[^ ;&]+|/[^ ]*/artisan'
}
fixed() { env -i "PATH=$PATH" timeout 4 "$@"; }
refuse() { echo "$1" >&2 && exit 2; }

# ---- Root's part ends here.

START_PHP='for php in php /usr/bin/php[0-9]* /opt/*/php*/bin/php /opt/*/php/*/bin/php; do
    command -v "$php" >/dev/null && exec "$php" -d disable_functions= -d open_basedir= -d log_errors=0 \
        -d display_errors=1 -d error_reporting=E_ERROR -d memory_limit=256M -r "eval(\$source = stream_get_line(STDIN, 1 << 20, chr(0))); (new QueueTriage\\Collector(\$source))->printAll();"
done
echo "There is no php here. Run the collector where the workers run, with php on the PATH."'

PROGRAM=@PROGRAM@

# Nothing runs until the whole script has arrived, and nothing can read it from standard input.
{ main "$@" </dev/null; }
