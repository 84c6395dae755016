"""What every run of a module must do, and short ways to write its arguments."""

EXECUTION = {"queue_type": "execution"}


def server(attributes, **options):
    return "pbs_server_attr", {"attributes": attributes, **options}


def queues(declared, **options):
    """``declared`` maps a name to its attributes, or to None if it must be absent."""
    return "pbs_queue", {"queues": _entries(declared), **options}


def nodes(declared, **options):
    return "pbs_node", {"nodes": _entries(declared), **options}


def resources(declared, **options):
    return "pbs_resource", {"resources": declared, **options}


def _entries(declared):
    return {name: {"state": "absent"} if each is None else {"attributes": each} for name, each in declared.items()}


def succeeds(pbs, call, **options):
    result = pbs.module(*call, **options)
    assert not result["failed"], (result["msg"], call)
    return result


def unchanged(pbs, call, **options):
    result = succeeds(pbs, call, **options)
    assert (result["changed"], result["directives"]) == (False, []), call
    return result


def converges(pbs, call, **options):
    """The first run changes the server and says why, and the second plans nothing."""
    result = succeeds(pbs, call, **options)
    assert result["changed"], call
    assert result["changes"], call
    unchanged(pbs, call, **options)
    return result


def refused(pbs, call, *words, **options):
    """The run fails with these words in its message, and the server is as it was."""
    before = pbs.state()
    result = pbs.module(*call, **options)
    assert result["failed"], result
    assert pbs.state() == before, result["msg"]
    assert not result["changed"], result
    for word in words:
        assert word.lower() in result["msg"].lower(), result["msg"]
    return result


def guarded(pbs, call, *words):
    """The run is refused before it sends any change."""
    result = refused(pbs, call, *words)
    assert result["faults"]
    assert not any("-a" in argv for argv in result["processes"]), result["processes"]
