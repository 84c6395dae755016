"""OpenPBS's hooks: their attributes, and running one with the little of the module ``pbs`` that tests use."""

import builtins
from types import SimpleNamespace

from .errors import Said

_EVENTS = """queuejob postqueuejob modifyjob resvsub modifyresv movejob runjob jobobit management modifyvnode periodic
    provision resv_confirm resv_begin resv_end execjob_begin execjob_prologue execjob_epilogue execjob_end
    execjob_preterm execjob_launch execjob_attach execjob_resize execjob_abort execjob_postsuspend execjob_preresume
    exechost_periodic exechost_startup"""
LISTED = _EVENTS.split()
NEW = {"type": "site", "enabled": "true", "event": '""', "user": "pbsadmin", "alarm": "30", "order": "1"}
NEW.update(debug="false", fail_action="none", freq="120", PY="", CF="")
#: The events that a value needs, and the complaint without them.
NEEDS = {
    "freq": (
        {"periodic", "exechost_periodic"},
        "set_hook_freq: Can't set hook freq value: hook event must contain at least'exechost_periodic' or 'periodic'",
    ),
    "user": (
        {"execjob_prologue", "execjob_epilogue", "execjob_preterm"},
        "Can't set hook user value to '{}': hook event must contain at least "
        "execjob_prologue,execjob_epilogue,execjob_preterm",
    ),
    "fail_action": (
        {"execjob_begin", "exechost_startup", "execjob_prologue"},
        "Can't set hook fail_action value to '{}': hook event must contain at least one of "
        "execjob_begin, exechost_startup, execjob_prologue",
    ),
}


def change(hooks, directive, name):
    if directive.verb == "create" and name in hooks:
        raise Said(f"hook name '{name}' already registered, try another name")
    if directive.verb == "create" and name.startswith("PBS"):
        raise Said(f"hook_name '{name}', cannot use PBS as a prefix it is reserved for pbs hooks")
    hook = dict(NEW if directive.verb == "create" else find(hooks, name))
    for item in directive.items:
        key, value = (item, NEW[item]) if directive.verb == "unset" else (item.name, item.value)
        hook[key] = _checked(hook, key, value)
        if key == "event" and not _has(hook, "fail_action"):
            hook["fail_action"] = "none"
    hooks[name] = hook
    if directive.verb == "delete":
        del hooks[name]


def find(hooks, name):
    if name not in hooks:
        raise Said("hook not found", status=1)
    return hooks[name]


def _has(hook, key):
    return NEEDS[key][0] & set(hook["event"].split(","))


def _checked(hook, key, value):
    if key == "event" and value != '""':
        for event in set(value.split(",")) - set(LISTED):
            raise Said(f"invalid argument ({event}) to event. Should be one or more of")
        return ",".join(event for event in LISTED if event in value.split(","))
    if key == "order" and not 1 <= int(value) <= 1000:
        raise Said(f"order given ({value}) is outside the acceptable range of [1, 1000] for type 'site'.")
    if key == "alarm" and int(value) < 1:
        raise Said(f"set_hook_alarm: alarm value '{value}' of a hook must be > 0")
    if key in NEEDS and (key == "freq" or value != NEW[key]) and not _has(hook, key):
        raise Said(NEEDS[key][1].format(value))
    return value


def take(hook, kind, text):
    """Import a text, and say whether that replaced a script. A config is not checked."""
    key = {"application/x-python": "PY", "application/x-config": "CF"}[kind]
    try:
        compile(text if key == "PY" else "", "hook", "exec")
    except SyntaxError:
        raise Said("Failed to compile script") from None
    had, hook[key] = hook[key], text
    return bool(had)


def listed(hook):
    hidden = ("PY", "CF") if _has(hook, "freq") else ("PY", "CF", "freq")
    return [pair for pair in hook.items() if pair[0] not in hidden]


def run(hooks, event, job):
    """Returns the name of the hook that stopped the job and its words, which are None after an exception."""
    due = [pair for pair in hooks.items() if pair[1]["enabled"] == "true" and event in pair[1]["event"].split(",")]
    for name, hook in sorted(due, key=lambda pair: int(pair[1]["order"])):
        try:
            exec(hook["PY"], {"__builtins__": _builtins(job)})
        except SystemExit as verdict:
            if verdict.code is not None:
                return name, verdict.code
        except Exception:
            return name, None
    return None


def _builtins(job):
    def end(words=None):
        raise SystemExit(words)

    pbs = SimpleNamespace(event=lambda: SimpleNamespace(job=job, accept=end, reject=end), hold_types=str)
    return {**vars(builtins), "__import__": lambda name, *more: pbs if name == "pbs" else __import__(name, *more)}
