"""PagerDuty's Events API v2: alerts that open, are acknowledged and end, with the documented limits."""

import threading
from collections import deque
from dataclasses import dataclass

from tests.fakes.server import FakeServer, HangUp, Response

ROUTING_KEY = "0123456789abcdef0123456789abcdef"


@dataclass
class Alert:
    dedup_key: str
    event: dict
    """The trigger that opened it."""
    status: str = "triggered"


class FakePagerDuty(FakeServer):
    def __init__(self):
        super().__init__()
        self.alerts = []
        self._faults = deque()
        self._lock = threading.Lock()

    def env(self):
        return {"PAGERDUTY_EVENTS_URL": f"{self.url}/v2/enqueue"}

    def fail(self, fault, times=1):
        """A fault is "429", "500", "drop-before" or "drop-after"."""
        self._faults.extend([fault] * times)

    @property
    def statuses(self):
        return [alert.status for alert in self.alerts]

    def handle(self, request):
        if (request.method, request.path) != ("POST", "/v2/enqueue"):
            return Response(404, "Not Found")
        with self._lock:
            fault = self._faults.popleft() if self._faults else None
            if fault in ("429", "500"):
                return Response(int(fault), "Try again later")
            response = None if fault == "drop-before" else self._enqueue(request.json)
        if fault:
            raise HangUp
        return response

    def _enqueue(self, event):
        if errors := _errors_in(event):
            return Response(400, {"status": "invalid event", "message": "Event object is invalid", "errors": errors})
        if event["routing_key"] != ROUTING_KEY:
            return Response(400, "Invalid routing key")
        key, action = event["dedup_key"], event["event_action"]
        alert = next((one for one in self.alerts if one.dedup_key == key and one.status != "resolved"), None)
        if action == "trigger" and not alert:
            self.alerts.append(Alert(key, event))
        elif action != "trigger" and alert:
            alert.status = f"{action}d"
        return Response(202, {"status": "success", "message": "Event processed", "dedup_key": key})


def _errors_in(event):
    payload, action = event.get("payload", {}), event.get("event_action")
    rules = {
        "Length of 'routing_key' is incorrect (should be 32 characters)": len(event.get("routing_key", "")) == 32,
        "'event_action' is invalid": action in ("trigger", "acknowledge", "resolve"),
        "'dedup_key' is missing or too long": 0 < len(event.get("dedup_key", "")) <= 255,
    }
    if action == "trigger":
        rules |= {
            "'summary' is missing or too long": 0 < len(payload.get("summary", "")) <= 1024,
            "'source' is missing or blank": payload.get("source"),
            "'severity' is invalid": payload.get("severity") in ("critical", "error", "warning", "info"),
            "a link has no 'href'": all(link.get("href") for link in event.get("links", [])),
        }
    return [error for error, holds in rules.items() if not holds]
