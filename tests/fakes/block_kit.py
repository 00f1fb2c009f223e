"""Block Kit's documented limits, and what a reader would see of some blocks."""

import json
import re


class InvalidBlocks(Exception):
    pass


def need(condition, what):
    if not condition:
        raise InvalidBlocks(what)


def walk(node):
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from walk(child)


def check_message(blocks):
    need(len(blocks) <= 50, "over 50 blocks")
    need(len(json.dumps(blocks, ensure_ascii=False, separators=(",", ":"))) <= 13_200, "msg_blocks_too_long")
    _check_blocks(blocks)


def check_view(view):
    need(len(view["blocks"]) <= 100, "over 100 blocks")
    need(len(json.dumps(view, ensure_ascii=False).encode()) <= 250_000, "view_too_large")
    need(len(view.get("private_metadata", "")) <= 3000, "private_metadata")
    if view["type"] == "modal":
        need(all(len(view[part]["text"]) <= 24 for part in ("title", "submit", "close") if part in view), "title")
        need("submit" in view or not any(block["type"] == "input" for block in view["blocks"]), "no submit")
    _check_blocks(view["blocks"])


def _check_blocks(blocks):
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    need(len(ids) == len(set(ids)), "block_id twice")
    for node in walk(blocks):
        kind = node.get("type")
        need(all(len(node.get(name, "")) <= 255 for name in ("block_id", "action_id")), "id too long")
        if kind in {"text", "plain_text", "mrkdwn"}:
            need(1 <= len(node["text"]) <= 3000, f"{kind} of {len(node['text'])} characters")
        if "elements" in node:
            need(1 <= len(node["elements"]) <= {"context": 10, "actions": 25}.get(kind, 1000), f"elements of {kind}")
        if kind == "button":
            need(len(node["text"]["text"]) <= 75 and len(node.get("value", "")) <= 2000, "button")
        if kind == "plain_text_input":
            need(len(node.get("initial_value", "")) <= node.get("max_length", 3000) <= 3000, "plain_text_input")
        if kind == "input":
            need(len(node["label"]["text"]) <= 2000, "label")
        if kind in {"static_select", "radio_buttons"}:
            need(1 <= len(node["options"]) <= (100 if kind == "static_select" else 10), f"options of {kind}")
            need(node.get("initial_option", node["options"][0]) in node["options"], "initial_option")
        if kind == "file_input":
            need(1 <= node.get("max_files", 10) <= 10, "max_files")
        need(
            all(len(one["text"]["text"]) <= 75 and len(one["value"]) <= 150 for one in node.get("options", [])),
            "option",
        )


def visible_text(node):
    if isinstance(node, list):
        return "\n".join(filter(None, map(visible_text, node)))
    match node["type"]:
        case "text" | "plain_text" | "mrkdwn":
            return node["text"]
        case "link":
            return node["url"] if node["text"] == node["url"] else f"{node['text']} ({node['url']})"
        case "user":
            return f"<@{node['user_id']}>"
        case "usergroup":
            return f"<!subteam^{node['usergroup_id']}>"
        case "emoji":
            return f":{node['name']}:"
        case "rich_text_section" | "rich_text_preformatted":
            return "".join(map(visible_text, node["elements"]))
        case "rich_text_list":
            return "\n".join(f"• {visible_text(item)}" for item in node["elements"])
        case "actions":
            return " ".join(f"[{label}]" for label in controls([node]))
    return visible_text(node.get("elements", []))


def controls(blocks):
    """Each button or picker by its label, with its block's id."""
    return {
        (element.get("text") or element["placeholder"])["text"]: {**element, "block_id": block["block_id"]}
        for block in blocks
        if block["type"] == "actions"
        for element in block["elements"]
    }


def pings(text, blocks):
    """Whom Slack would notify."""
    marked_up = [text, *(node["text"] for node in walk(blocks) if node.get("type") == "mrkdwn")]
    found = {name for words in marked_up for name in re.findall(r"<(?:@|!subteam\^|!)(\w+)", words)}
    for node in walk(blocks):
        if node.get("type") in {"user", "broadcast", "usergroup"}:
            found.add(node.get("user_id") or node.get("range") or node["usergroup_id"])
        if node.get("type") == "mrkdwn" and not node.get("verbatim"):
            found |= set(re.findall(r"@(here|channel|everyone)", node["text"]))
    return found
