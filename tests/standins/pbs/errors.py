"""The ways in which a request fails."""

# name: (OpenPBS's number, its words, Torque's words). {name} is the attribute.
MESSAGES = {
    "attribute": (15002, "Undefined attribute ", "Undefined attribute  {name}"),
    "read-only": (15003, *["Cannot set attribute, read only or insufficient permission  {name}"] * 2),
    "request": (15004, "Invalid request", "Invalid request"),
    "permission": (15007, "Unauthorized Request ", "Unauthorized Request  MSG=error in permissions ({name})"),
    "host": (15008, *["Access from host not allowed, or unknown host"] * 2),
    "value": (15014, "Illegal attribute or resource value", "Illegal attribute or resource value for {name}"),
    "queue": (15018, "Unknown queue", "Unknown queue"),
    "queue exists": (15025, "Queue already exists", "Queue already exists"),
    "queue type": (15026, *["Warning: type of queue {owner} incompatible with attribute {name}"] * 2),
    "not execution": (15026, "Incompatible type", ""),
    "busy": (15027, "Cannot delete busy object", "Cannot delete busy queue"),
    "incomplete": (15030, *["Cannot enable queue, incomplete definition"] * 2),
    "resource": (15035, "Unknown resource {name}", "Unknown resource type  {name}"),
    "duplicate": (15055, *["Duplicate entry in list  {name}"] * 2),
    "node": (15062, "Unknown node ", "Unknown node "),
    "no nodes": (
        15064,
        "Server has no node list",
        "Server has no node list MSG=node list is empty - check 'server_priv/nodes' file",
    ),
    "node exists": (15066, "Node name already exists", "Node name already exists"),
    "node value": (15067, "Illegal value for node {name}", "Illegal value for  {name}"),
    "untyped": (15137, "Queue type must be set", ""),
    "mixed limits": (15141, "Cannot mix old and new style queue/run limit enforcement types", ""),
    "resource busy": (15174, "Resource busy on {name}", ""),
    "internal": (0, "", "PBS server internal error {name}"),
    "system": (0, "", "PBS_Server System error: Success"),
    "new node": (
        0,
        "",
        "The updated okclients list hasn't been sent out to the cluster yet. The node(s) will automatically "
        "update to free once this is done and the mom has reported in.",
    ),
}


class Refusal(Exception):
    """The server says no. ``kind`` is a key of MESSAGES."""

    def __init__(self, kind, name=""):
        super().__init__(kind, name)
        self.kind, self.name = kind, name
        self.number = MESSAGES[kind][0]

    def words(self, flavor, owner):
        return MESSAGES[self.kind][1 if flavor == "openpbs" else 2].format(name=self.name, owner=owner)


class BadSyntax(Exception):
    """qmgr cannot parse a directive, and sends nothing."""


class NotModelled(Exception):
    """The stand-in does not know what a real server does here, and does not guess."""


class Said(Refusal):
    """A refusal in words of its own."""

    def __init__(self, text, status=32):
        Exception.__init__(self, text)
        self.kind, self.text, self.number = "said", text, status

    def words(self, _flavor, _owner):
        return self.text
