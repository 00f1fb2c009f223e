"""A Slack workspace's Web API: it keeps state, and enforces scopes, membership and limits."""

import itertools
import json
import mimetypes
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl

import yaml

from tests.fakes import block_kit
from tests.fakes.server import FakeServer, HangUp, Response

BOT_TOKEN, APP_TOKEN, SIGNING_SECRET = "xoxb-fake", "xapp-fake", "fake-signing-secret"
BOT, TEAM = "UBOT1", "T1"
DANA, SAM, LEE, GUEST, ALERTS = "UDANA1", "USAM1", "ULEE1", "UGUEST1", "UALERTS1"
MANIFEST = yaml.safe_load((Path(__file__).parents[2] / "manifest.yml").read_text())
SCOPES_OF_METHODS = {
    "auth.test": [],
    "apps.connections.open": [],
    "chat.delete": ["chat:write"],
    "chat.postEphemeral": ["chat:write"],
    "chat.postMessage": ["chat:write"],
    "chat.update": ["chat:write"],
    "conversations.history": ["channels:history", "groups:history", "im:history", "mpim:history"],
    "conversations.replies": ["channels:history", "groups:history", "im:history", "mpim:history"],
    "conversations.info": ["channels:read", "groups:read", "mpim:read"],
    "conversations.open": ["im:write"],
    "files.completeUploadExternal": ["files:write"],
    "files.delete": ["files:write"],
    "files.getUploadURLExternal": ["files:write"],
    "files.info": ["files:read"],
    "usergroups.users.list": ["usergroups:read"],
    "users.conversations": ["channels:read", "groups:read", "mpim:read"],
    "users.info": ["users:read"],
    "views.open": [],
    "views.publish": [],
}


class SlackError(Exception):
    pass


@dataclass
class Posted:
    channel: str
    raw: dict
    pinged: set = field(default_factory=set)
    """Only a new message notifies; an edit does not."""
    shown_at: float = field(default_factory=time.monotonic)

    @property
    def ts(self):
        return self.raw["ts"]

    @property
    def text(self):
        return block_kit.visible_text(self.raw.get("blocks", [])) or self.raw["text"]

    @property
    def buttons(self):
        return block_kit.controls(self.raw.get("blocks", []))

    @property
    def slot(self):
        return self.raw.get("metadata", {}).get("event_payload", {}).get("slot")

    @property
    def files(self):
        return self.raw.get("files", [])


@dataclass
class File:
    info: dict
    data: bytes | None
    channel: str | None = None
    """If set, the bot sees the file only while it is in this channel."""
    unready_looks: int = 0
    """How many more times `files.info` gives it without a URL."""
    is_deleted: bool = False

    def as_listed(self):
        if self.is_deleted:
            return {"id": self.info["id"], "mode": "tombstone"}
        if self.unready_looks:
            return {name: value for name, value in self.info.items() if not name.startswith("url_")} | {"mimetype": ""}
        return self.info


def _transport_failure(fault):
    if fault == "drop-before":
        raise HangUp
    if fault == "429":
        return Response(429, {"ok": False, "error": "ratelimited"}, {"Retry-After": "1"})
    return Response(500, "<html>Server error</html>") if fault == "500" else None


class FakeSlack(FakeServer):
    def __init__(self):
        super().__init__()
        self.scopes = set(MANIFEST["oauth_config"]["scopes"]["bot"])
        self.users = {
            DANA: {"team_id": TEAM, "profile": {"display_name": "dana"}},
            SAM: {"team_id": TEAM, "profile": {"display_name": ""}, "real_name": "sam"},
            LEE: {"team_id": TEAM, "profile": {"display_name": "lee"}},
            GUEST: {"team_id": "T2", "profile": {"display_name": "guest"}},
            ALERTS: {"team_id": TEAM, "is_bot": True, "profile": {"display_name": "alerts"}},
            BOT: {"team_id": TEAM, "is_bot": True, "profile": {"display_name": "queue-triage"}},
        }
        self.members = {"C1": {BOT, DANA, SAM, LEE, GUEST}, "C2": {BOT, DANA}, "COUT": {DANA, SAM}}
        self.members |= {f"D{user}": {BOT, user} for user in (DANA, SAM, LEE, GUEST)}
        self.user_groups = {}
        """The members of each, by its id."""
        self.archived, self.private, self.shared, self.pending_shared = set(), set(), set(), set()
        """Channels. A shared one is shared with another organisation, which a pending one has been invited to."""
        self.messages, self.calls, self.views, self.responses, self.violations = [], [], [], [], []
        self.ephemerals = []
        self.files, self.homes, self.triggers = {}, {}, {}
        self.socket_url = None
        self.chaos = None
        self.clock = time.time
        self.page_size = 3
        self.lock = threading.RLock()
        self._threads = defaultdict(list)
        self._faults = defaultdict(deque)
        self._response_uses = defaultdict(int)
        self._deleted_roots = set()
        self._numbers = itertools.count(1)
        self._last_ts = 0

    def __exit__(self, *exception):
        super().__exit__(*exception)
        assert not self.violations

    def fail(self, method, fault, times=1):
        """A fault is "429", "500", "drop-before", "drop-after" or one of Slack's error codes.

        Besides the API's methods there are "download", "upload" (the POST of a file's bytes) and "respond".
        """
        self._faults[method].extend([fault] * times)

    def new_id(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def new_ts(self):
        with self.lock:
            self._last_ts = max(self._last_ts + 1, int(self.clock() * 10**6))
            return f"{self._last_ts // 10**6}.{self._last_ts % 10**6:06}"

    def store(self, channel, raw):
        with self.lock:
            posted = Posted(channel, {"type": "message", "ts": self.new_ts(), **raw})
            self.messages.append(posted)
            self._threads[channel, raw.get("thread_ts") or posted.ts].append(posted)
        return posted

    def thread(self, channel, ts):
        return list(self._threads.get((channel, ts), []))

    def remove(self, posted):
        """Deletes a message. A root that has replies stays, as a tombstone."""
        with self.lock:
            thread = self._threads[posted.channel, posted.raw.get("thread_ts") or posted.ts]
            if thread[0] is posted and len(thread) > 1:
                posted.raw = {"type": "message", "subtype": "tombstone", "user": "USLACKBOT", "hidden": True} | {
                    "text": "This message was deleted.",
                    "ts": posted.ts,
                    "thread_ts": posted.ts,
                }
                return
            thread.remove(posted)
            self.messages.remove(posted)
            if not thread:
                self._deleted_roots.add((posted.channel, posted.ts))

    def remove_file(self, file_id):
        """Deletes a file. Returns each message that listed it, with that message as it was."""
        with self.lock:
            file = self.files[file_id]
            file.is_deleted, file.data = True, None
            listing = [(one, one.raw) for one in self.messages if any(each["id"] == file_id for each in one.files)]
            for posted, before in listing:
                files = [file.as_listed() if each["id"] == file_id else each for each in posted.files]
                posted.raw = {**before, "files": files}
        return listing

    def upload(self, name, data, mimetype="text/plain", channel=None, unready_looks=0, **more):
        """A person's file, as a message lists it."""
        file_id = self.new_id("F")
        info = {"id": file_id, "name": name, "mimetype": mimetype, "size": len(data), "mode": "hosted"}
        info |= {"url_private_download": f"{self.url}/files-pri/{file_id}", **more}
        self.files[file_id] = File(info, data, channel, unready_looks)
        return self.files[file_id].as_listed()

    def handle(self, request):
        _, area, name = request.path.split("/", 2)
        with self.lock:
            if area == "respond":
                return self._respond(name, request.json)
            if area == "files-pri":
                return Response(302, headers={"Location": f"{self.url}/download/{name}"})
            if area == "download":
                return self._download(self.files[name], request)
            if area == "upload":
                return self._receive(self.files[name], request.body)
            return self._api(name, request)

    def _next_fault(self, method):
        return self._faults[method].popleft() if self._faults[method] else self.chaos and self.chaos(method)

    def _download(self, file, request):
        fault = self._next_fault("download")
        if failure := _transport_failure(fault):
            return failure
        if fault or request.headers["Authorization"] != f"Bearer {BOT_TOKEN}":
            return Response(200, "<html>Sign in to Slack</html>")
        return Response(404, "Not found") if file.is_deleted else Response(200, file.data)

    def _receive(self, file, content):
        fault = self._next_fault("upload")
        if failure := _transport_failure(fault):
            return failure
        assert len(content) == file.info["size"]
        file.data = content
        if fault == "drop-after":
            raise HangUp
        return Response(200, f"OK - {len(content)}")

    def _api(self, method, request):
        is_json = "json" in request.headers.get("Content-Type", "")
        arguments = (request.json or {}) if is_json else dict(parse_qsl(request.body.decode()))
        self.calls.append((method, arguments))
        fault = self._next_fault(method)
        if failure := _transport_failure(fault):
            return failure
        try:
            if fault and fault != "drop-after":
                raise SlackError(fault)
            self._authorise(method, request)
            answer = {"ok": True, **getattr(self, "_" + method.replace(".", "_"))(**arguments)}
        except SlackError as error:
            answer = {"ok": False, "error": str(error)}
        except block_kit.InvalidBlocks as error:
            self.violations.append(f"{method}: {error}")
            answer = {"ok": False, "error": "invalid_blocks"}
        if fault == "drop-after":
            raise HangUp
        return Response(200, answer, {"X-OAuth-Scopes": ",".join(self.scopes)})

    def _authorise(self, method, request):
        if request.headers["Authorization"] != f"Bearer {APP_TOKEN if method.startswith('apps.') else BOT_TOKEN}":
            raise SlackError("invalid_auth")
        if not self.scopes.issuperset(SCOPES_OF_METHODS[method]):
            raise SlackError("missing_scope")

    def _enter(self, channel):
        if BOT not in self.members.get(channel, ()):
            raise SlackError("not_in_channel" if channel in self.members else "channel_not_found")

    def _enter_to_post(self, channel, thread_ts):
        self._enter(channel)
        if channel in self.archived:
            raise SlackError("is_archived")
        if (channel, thread_ts) in self._deleted_roots:
            raise SlackError("cannot_reply_to_message")
        block_kit.need(not thread_ts or self.thread(channel, thread_ts), "no such thread")

    def _own_message(self, channel, ts, refusal):
        posted = next((one for one in reversed(self.messages) if (one.channel, one.ts) == (channel, ts)), None)
        if not posted:
            raise SlackError("message_not_found")
        if posted.raw.get("user") != BOT:
            raise SlackError(refusal)
        return posted

    def _visible_file(self, file_id):
        file = self.files.get(file_id)
        if not file or (file.channel and BOT not in self.members[file.channel]):
            raise SlackError("file_not_found")
        if file.is_deleted:
            raise SlackError("file_deleted")
        return file

    def _page(self, name, items, cursor):
        start = int(cursor or 0)
        end = start + self.page_size
        return {name: items[start:end], "response_metadata": {"next_cursor": str(end) if end < len(items) else ""}}

    def _respond(self, name, message):
        self._response_uses[name] += 1
        if self._response_uses[name] > 5 or self._next_fault("respond"):
            return Response(404, "used_url")
        block_kit.check_message(message["blocks"])
        assert (message["response_type"], message["replace_original"]) == ("ephemeral", False)
        self.responses.append(Posted("", message))
        return Response(200, "ok")

    def _auth_test(self):
        return {"user_id": BOT, "bot_id": "B1", "team_id": TEAM, "team": "Acme", "url": "https://acme.slack.com/"}

    def _apps_connections_open(self):
        return {"url": self.socket_url}

    def _chat_postMessage(self, channel, text, blocks, unfurl_links, unfurl_media, **placing):
        self._enter_to_post(channel, placing.get("thread_ts"))
        assert placing.keys() <= {"thread_ts", "metadata"}
        assert not unfurl_links
        assert not unfurl_media
        block_kit.need(len(text) <= 4000, "msg_too_long")
        block_kit.check_message(blocks)
        posted = self.store(channel, {"user": BOT, "bot_id": "B1", "text": text, "blocks": blocks, **placing})
        posted.pinged = block_kit.pings(text, blocks)
        return {"channel": channel, "ts": posted.ts}

    def _chat_postEphemeral(self, channel, user, text, blocks=(), thread_ts=None):
        self._enter_to_post(channel, thread_ts)
        if user not in self.members[channel]:
            raise SlackError("user_not_in_channel")
        block_kit.need(len(text) <= 4000, "msg_too_long")
        block_kit.check_message(blocks)
        raw = {"ts": self.new_ts(), "to": user, "thread_ts": thread_ts, "text": text, "blocks": list(blocks)}
        # Slack answers ok, and shows nothing, in a thread that has no reply yet.
        if not thread_ts or len(self.thread(channel, thread_ts)) > 1:
            self.ephemerals.append(Posted(channel, raw))
        return {"message_ts": raw["ts"]}

    def _chat_delete(self, channel, ts):
        self._enter(channel)
        self.remove(self._own_message(channel, ts, "cant_delete_message"))
        return {"channel": channel, "ts": ts}

    def _chat_update(self, channel, ts, text, blocks, parse):
        self._enter(channel)
        if channel in self.archived:
            raise SlackError("is_inactive")
        block_kit.need(len(text) <= 4000, "msg_too_long")
        block_kit.check_message(blocks)
        posted = self._own_message(channel, ts, "cant_update_message")
        posted.raw, posted.shown_at = {**posted.raw, "text": text, "blocks": blocks}, time.monotonic()
        return {"ts": ts}

    def _conversations_replies(self, channel, ts, **paging):
        if (channel, ts) in self._deleted_roots:
            raise SlackError("thread_not_found")
        return self._listing(channel, self.thread(channel, ts), **paging)

    def _conversations_history(self, channel, **paging):
        top_level = [one for one in self.messages if one.channel == channel and "thread_ts" not in one.raw]
        return self._listing(channel, top_level[::-1], **paging)

    def _listing(self, channel, messages, limit, cursor=None, oldest=0, include_all_metadata=False):
        self._enter(channel)
        shown = [
            {name: value for name, value in one.raw.items() if include_all_metadata or name != "metadata"}
            for one in messages
            if float(one.ts) > float(oldest)
        ]
        return self._page("messages", shown, cursor)

    def _conversations_info(self, channel):
        is_member = BOT in self.members.get(channel, ())
        if channel not in self.members or (channel in self.private and not is_member):
            raise SlackError("channel_not_found")
        marks = {"private": self.private, "archived": self.archived, "ext_shared": self.shared}
        info = {f"is_{name}": channel in marked for name, marked in marks.items()}
        info |= {"is_pending_ext_shared": channel in self.pending_shared, "is_im": channel.startswith("D")}
        return {"channel": {"id": channel, "name": channel.lower(), "is_member": is_member, **info}}

    def _conversations_open(self, users):
        return {"channel": {"id": f"D{users}"}}

    def _files_info(self, file):
        found = self._visible_file(file)
        info = found.as_listed()
        found.unready_looks = max(0, found.unready_looks - 1)
        return {"file": info}

    def _files_getUploadURLExternal(self, filename, length, alt_txt=""):
        if not int(length):
            raise SlackError("missing_argument")
        if len(alt_txt) > 1000:
            raise SlackError("alt_txt_too_large")
        mimetype = mimetypes.guess_type(filename)[0] or "text/plain"
        file_id = self.upload(filename, b"", mimetype, size=int(length), user=BOT, alt_txt=alt_txt)["id"]
        return {"file_id": file_id, "upload_url": f"{self.url}/upload/{file_id}"}

    def _files_completeUploadExternal(self, files, channel_id, thread_ts=None, initial_comment=""):
        if channel_id in self.archived:
            raise SlackError("posting_to_channel_denied")
        self._enter_to_post(channel_id, thread_ts)
        named = json.loads(files)
        shared = [self._visible_file(one["id"]) for one in named]
        if any(not file.data or file.channel for file in shared):
            raise SlackError("file_not_found")
        for file in shared:
            file.channel = channel_id
        raw = {"user": BOT, "bot_id": "B1", "subtype": "file_share", "text": initial_comment}
        raw |= {"files": [file.info for file in shared]} | ({"thread_ts": thread_ts} if thread_ts else {})
        self.store(channel_id, raw).pinged = block_kit.pings(initial_comment, [])
        return {"files": named}

    def _files_delete(self, file):
        if self._visible_file(file).info.get("user") != BOT:
            raise SlackError("cant_delete_file")
        self.remove_file(file)
        return {}

    def _usergroups_users_list(self, usergroup):
        if usergroup not in self.user_groups:
            raise SlackError("no_such_subteam")
        return {"users": list(self.user_groups[usergroup])}

    def _users_info(self, user):
        if user not in self.users:
            raise SlackError("user_not_found")
        return {"user": {"id": user, **self.users[user]}}

    def _users_conversations(self, user, types, limit, cursor=None):
        theirs = [{"id": name} for name, members in self.members.items() if user in members and name[0] != "D"]
        return self._page("channels", theirs, cursor)

    def _views_open(self, trigger_id, view):
        if time.monotonic() - self.triggers.pop(trigger_id, float("-inf")) > 3:
            raise SlackError("expired_trigger_id")
        block_kit.check_view(view)
        self.views.append({"id": self.new_id("V"), **view})
        return {"view": self.views[-1]}

    def _views_publish(self, user_id, view):
        block_kit.check_view(view)
        self.homes[user_id] = block_kit.visible_text(view["blocks"])
        return {}
