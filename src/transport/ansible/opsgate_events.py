"""Ansible's output for opsgate: a JSON line for each event, with chosen fields only.

A whole result holds module arguments, facts and the host's environment, so it never leaves this process.
"""
from __future__ import annotations

import json
import os
from typing import Any

from ansible.plugins.callback import CallbackBase

PLUMBING = {"gather_facts", "include", "include_role", "include_tasks", "meta", "validate_argument_spec"}
COMMANDS = {"command", "raw", "script", "shell"}
PACKAGERS = {"apt", "dnf", "dnf5", "package", "yum", "zypper"}
EDITORS = {"blockinfile", "copy", "ini_file", "lineinfile", "replace", "template"}
UNSHOWN = {"dst_binary": "binary", "src_binary": "binary", "dst_larger": "too large", "src_larger": "too large"}
MESSAGE_LIMIT = 20000

Result = dict  # as a module returns it


def emit(event: str, **fields: Any) -> None:
    line = json.dumps({"event": event, **fields}, default=str, ensure_ascii=False).replace("\\u0000", "\\ufffd")
    data = f"\n{os.environ['OPSGATE_EVENTS']}{line}\n".encode(errors="replace")
    try:
        while data:
            data = data[os.write(1, data):]
    except BrokenPipeError:
        # opsgate is gone, and the lock on the host with it, so no further task may start.
        os._exit(1)


def task_and_data(result: Any) -> tuple[Any, Result]:
    """The attributes lost their underscore in ansible-core 2.19."""
    return (result.task, result.result) if hasattr(result, "result") else (result._task, result._result)


def items_of(data: Result) -> list[Result]:
    """A loop's results, or the one result. Some modules use `results` for a list of texts."""
    results = data.get("results")
    looped = isinstance(results, list) and results and all(isinstance(item, dict) for item in results)
    return results if looped else [data]


def module_of(task: Any) -> str:
    return str(task.action).rsplit(".", 1)[-1]


def name_of(task: Any) -> str:
    return str(task.name or task.action)


def first_path(*candidates: Any) -> str | None:
    return next((path for path in candidates if isinstance(path, str) and path.startswith("/") and "{{" not in path), None)


def as_map(value: Any) -> Result:
    """A module may return anything, and Ansible drops the event of a callback that raises."""
    return value if isinstance(value, dict) else {}


def path_of(task: Any, item: Result) -> str | None:
    invocation = as_map(item.get("invocation"))
    places = (item, as_map(invocation.get("module_args")), invocation, {} if "ansible_loop_var" in item else task.args)
    return first_path(*(place.get(key) for place in places for key in ("dest", "path")))


def as_lines(state: Any) -> str:
    fields = sorted(as_map(state).items())
    return "".join(f"{key}: {json.dumps(value, default=str)}\n" for key, value in fields if key != "path")


def edit_of(task: Any, item: Result, diff: Result) -> Result:
    header = str(diff.get("before_header", "")).replace(" (content)", "").replace(" (file attributes)", "")
    before, after = diff.get("before") or "", diff.get("after") or ""
    edit: Result = {"path": first_path(header, path_of(task, item))}
    unshown = [why for key, why in UNSHOWN.items() if key in diff]
    if unshown:
        edit["unshown"] = unshown[0]
    elif isinstance(before, dict) or isinstance(after, dict):
        edit.update(before=as_lines(before), after=as_lines(after), attributes=True)
    elif "prepared" in diff and module_of(task) in PACKAGERS:
        edit.update(before="", after=str(diff["prepared"]).rstrip("\n") + "\n", attributes=True)
    else:
        edit.update(before=str(before), after=str(after))
    return edit


def edits_of(task: Any, data: Result) -> list[Result]:
    edits = []
    for item in items_of(data):
        if not item.get("changed"):
            continue
        diffs = item.get("diff") or []
        found = [edit_of(task, item, diff) for diff in (diffs if isinstance(diffs, list) else [diffs]) if isinstance(diff, dict)]
        found = [edit for edit in found if "unshown" in edit or edit["before"] != edit["after"]]
        edits += found or [{"path": path_of(task, item)}]
    return [edit for edit in edits if any(edit.values())]


def fetched_by(task: Any, data: Result) -> list[str]:
    items = items_of(data) if module_of(task) == "fetch" else []
    return [item["dest"] for item in items if first_path(item.get("dest")) and not item.get("failed")]


def message_of(data: Result) -> str:
    if "censored" in data:
        return "The role hides this task's output (no_log)."
    parts = []
    for item in [item for item in items_of(data) if item.get("failed") or item.get("unreachable")] or [data]:
        said = item.get("argument_errors") or item.get("msg") or item.get("reason") or "The task's failed_when condition held."
        parts.append(" ".join(map(str, said)) if isinstance(said, list) else str(said))
        if item.get("rc"):
            output = item.get("stderr") or item.get("module_stderr") or item.get("stdout") or item.get("module_stdout") or ""
            parts.append(f"(exit status {item['rc']}) {str(output).strip()[-MESSAGE_LIMIT:]}")
    return " ".join(dict.fromkeys(parts)).strip()[:2 * MESSAGE_LIMIT]


def is_unchecked(task: Any, data: Result) -> bool:
    """Whether it was passed over because of check mode, and not because of its own condition."""
    if "censored" in data:
        return module_of(task) in COMMANDS and bool(task.check_mode) and not data.get("changed")
    skipped = [item for item in items_of(data) if item.get("skipped", data.get("was_skipped"))]
    if any("skip_reason" not in item and "skipped_reason" not in item for item in skipped):
        return True
    return bool(skipped) and "ansible_check_mode" in str(task.when)


def never_changes(task: Any) -> bool:
    return any(str(condition).lower() in ("false", "no") for condition in task.changed_when or [])


def has_own_text(task: Any) -> bool:
    """Whether its diff holds only its arguments or a file of the role, and no file that a variable could name."""
    source = str(task.args.get("src") or "")
    is_plain = not source.startswith(("/", "~")) and not any(sign in source for sign in ("{", ".."))
    return module_of(task) in EDITORS and is_plain and not task.args.get("remote_src") and "_variable_params" not in task.args


def report(result: Any, status: str) -> None:
    task, data = task_and_data(result)
    changed = status == "ok" and bool(data.get("changed"))
    unchecked = is_unchecked(task, {**data, "was_skipped": status == "skipped" and "results" not in data})
    emit(
        "result",
        task=name_of(task),
        status="changed" if changed else status,
        plumbing=module_of(task) in PLUMBING,
        edits=edits_of(task, data) if status != "skipped" else [],
        fetched=fetched_by(task, data),
        message=None if status in ("ok", "skipped") else message_of(data),
        own_text=has_own_text(task),
        unchecked=unchecked and not never_changes(task),
        skipped_read=unchecked and never_changes(task),
        really_ran=status != "skipped" and not task.check_mode,
    )


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "opsgate_events"

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        emit("task", task=name_of(task), plumbing=module_of(task) in PLUMBING)

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.v2_playbook_on_task_start(task, False)

    def v2_runner_on_ok(self, result: Any) -> None:
        report(result, "ok")

    def v2_runner_on_skipped(self, result: Any) -> None:
        report(result, "skipped")

    def v2_runner_on_unreachable(self, result: Any) -> None:
        report(result, "unreachable")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        report(result, "ignored" if ignore_errors else "failed")

    def v2_playbook_on_stats(self, stats: Any) -> None:
        emit("end")
