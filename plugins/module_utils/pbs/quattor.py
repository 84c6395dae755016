# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The tree of Quattor's pbsserver component, as variables of the pbsserver role. Pure."""

import re
from typing import Any, Dict, Mapping

from ..errors import Findings
from .declaration import check_keys, mapping, switch, within

ROOT = "pbsserver_quattor"
UNCHANGED = ("pbsroot", "binpath", "submitfilter", "env", "ignoretorquecfg")
QUATTORS_OWN = ("active", "dispatch", "dependencies", "version", "register_change", "ncm-module")

_PLACES = {
    "pbsserver_attributes": "server.attlist",
    "pbsserver_extended_att": "server.extended_att",
    "pbsserver_queues": "queue.queuelist",
    "pbsserver_nodes": "node.nodelist",
    **{f"pbsserver_{key}": key for key in UNCHANGED},
}


def variables(data: Any, findings: Findings) -> Dict[str, Any]:
    tree = mapping(data, ROOT, findings)
    for level in ("software", "components", "pbsserver"):
        tree = mapping(tree.get(level, tree), ROOT, findings)
    check_keys(tree, ("server", "queue", "node", *UNCHANGED, *QUATTORS_OWN), ROOT, findings)
    found = {f"pbsserver_{key}": tree[key] for key in UNCHANGED if key in tree}
    if "server" in tree:
        found.update(_server(tree["server"], f"{ROOT}.server", findings))
    for kind in ("queue", "node"):
        if kind in tree:
            found.update(_objects(kind, tree[kind], f"{ROOT}.{kind}", findings))
    return found


def place_in_tree(place: str) -> str:
    """Where a place in the role's variables came from."""
    for variable, origin in _PLACES.items():
        if place.startswith(variable):
            return f"{ROOT}.{origin}" + place[len(variable) :].replace(".attributes", ".attlist", 1)
    return place


def _server(data: Any, place: str, findings: Findings) -> Dict[str, Any]:
    server = mapping(data, place, findings)
    check_keys(server, ("manualconfig", "attlist", "extended_att"), place, findings)
    extended = server.get("extended_att") or []
    if isinstance(extended, list):
        extended = [_unquoted(item) if isinstance(item, dict) else item for item in extended]
    return {
        "pbsserver_attributes": _unquoted(mapping(server.get("attlist"), f"{place}.attlist", findings)),
        "pbsserver_extended_att": extended,
        "pbsserver_purge_attributes": _purges(server, place, findings),
    }


def _objects(kind: str, data: Any, place: str, findings: Findings) -> Dict[str, Any]:
    level, key = mapping(data, place, findings), f"{kind}list"
    check_keys(level, ("manualconfig", key), place, findings)
    listed = mapping(level.get(key), f"{place}.{key}", findings)
    return {
        f"pbsserver_{kind}s": {name: _entry(listed[name], within(f"{place}.{key}", name), findings) for name in listed},
        f"pbsserver_purge_{kind}s": _purges(level, place, findings),
    }


def _entry(data: Any, place: str, findings: Findings) -> Dict[str, Any]:
    given = mapping(data, place, findings)
    check_keys(given, ("manualconfig", "attlist"), place, findings)
    attributes = _unquoted(mapping(given.get("attlist"), f"{place}.attlist", findings))
    entry = {"attributes": attributes, "purge_attributes": _purges(given, place, findings)}
    if not entry["purge_attributes"] and "properties" in attributes:
        # Under manualconfig, Quattor only adds properties, and keeps those that were set by hand.
        entry["extended_att"] = [{"attribute": "properties", "operator": "+=", "value": attributes.pop("properties")}]
    return entry


def _purges(level: Mapping[str, Any], place: str, findings: Findings) -> bool:
    return not switch(level.get("manualconfig"), f"{place}.manualconfig", findings, default=True)


def _unquoted(values: Mapping[str, Any]) -> Dict[str, Any]:
    """Quattor pastes values into a shell command, so its users write the quotes that qmgr needs themselves."""

    def unquote(value: Any) -> Any:
        match = re.fullmatch(r"""(\\?"|')(.*)\1""", value.strip(), re.DOTALL) if isinstance(value, str) else None
        return match.group(2) if match else value

    return {name: unquote(value) for name, value in values.items()}
