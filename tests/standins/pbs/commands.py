"""The commands, as functions of a server. Only the forms that the collection and its tests use are here."""

import getopt
from pathlib import Path
from xml.sax.saxutils import escape

from . import directives, hooks, jobs
from .directives import Directive, Setting
from .errors import BadSyntax, NotModelled, Refusal, Said

#: The exit status when the stand-in is asked for something that it does not model.
NOT_MODELLED = 99


def run(server, argv, stdin="", user="root", host=None):
    """Return the exit status, the output and the errors."""
    call = Call(server, stdin, user, host or server.host)
    try:
        if argv[0] not in Call.COMMANDS:
            raise NotModelled
        rc = getattr(call, argv[0])(argv[1:])
    except (NotModelled, getopt.GetoptError) as error:
        return NOT_MODELLED, "".join(call.out), f"the stand-in does not model {argv}: {error}\n"
    except Refusal as refusal:
        return refusal.number if refusal.kind == "said" else 1, "", f"{argv[0]}: {refusal.words(server.flavor, '')}\n"
    return rc or 0, "".join(call.out), "".join(call.err)


class Call:
    COMMANDS = ("qmgr", "qstat", "pbsnodes", "qsub", "qrun", "qdel", "qselect", "qrls")

    def __init__(self, server, stdin, user, host):
        self.server, self.stdin, self.user, self.host = server, stdin, user, host
        self.torque = server.flavor == "torque"
        self.out, self.err = [], []

    def qmgr(self, arguments):
        options = dict(getopt.getopt(arguments, "aec:")[0])
        if "-c" in options:
            return self._directive(options["-c"], "-a" in options)
        self.out.append(f"Max open servers: {9 if self.torque else 49}\n")
        rc = 0
        for line in directives.lines(self.stdin):
            # Torque's readline echoes each line, and garbles the long ones.
            if self.torque and len(line) < 80:
                self.out.append(line + "\n")
            for text in directives.statements(line):
                if "-e" in options:
                    self.out.append(text + "\n")
                if text == "quit":
                    return 0
                rc = self._directive(text, "-a" in options, batch=True)
                if rc and "-a" in options:
                    return rc
        return rc

    def _directive(self, text, abort, batch=False):
        name = ""
        try:
            directive = directives.parse(text, self.server)
            if directive.verb == "list":
                return self._list(directive)
            if directive.verb == "import":
                name = directive.names[0]
                return self._import(directive)
            for name in directive.names:
                self.server.change(directive, name, self.user)
        except BadSyntax:
            self.err.append(f"qmgr: Syntax error\n{text}\n")
            return 1 if abort and batch else 2 if self.torque else 4
        except Refusal as refusal:
            # OpenPBS says nothing when it refuses to set a node's read-only attribute.
            if self.torque or (directive.verb, directive.kind, refusal.kind) != ("set", "node", "read-only"):
                self._report(refusal, name)
            return 2 if self.torque or abort else refusal.number % 256
        return 0

    def _report(self, refusal, name):
        self.err.append(f"qmgr obj={name} svr=default: {refusal.words(self.server.flavor, name)}\n")
        if not self.torque:
            self.err.append(f"qmgr: Error ({refusal.number}) returned from server\n")

    def _list(self, directive):
        """Unlike the real ``list``, this does not wrap long values."""
        _verb, kind, names, wanted = directive
        known, failed = self.server.objects[kind], 2 if self.torque else 1
        if names == ["@default"] or (kind in ("resource", "hook") and not names):
            names = list(known)
            if not names and kind == "node":
                self._report(Refusal("no nodes"), "")
                return failed
            if not names and kind == "queue":
                self.err.append("qmgr: Error from server\n" if self.torque else "")
                return failed
            if names and kind == "resource":
                self.out.append("#\n# Create resources and set their properties.\n#\n")
        wanted = {each.partition(".")[0].lower() for each in wanted if not (self.torque and kind == "node")}
        for name in names:
            if name not in known:
                lack = (
                    Said("hook not found")
                    if kind == "hook"
                    else Refusal("no nodes" if kind == "node" and not known else kind)
                )
                self._report(lack, name)
                return failed
            pairs = self.server.listed(kind, name, self.user)
            pairs = [pair for pair in pairs if not wanted or pair[0].partition(".")[0].lower() in wanted]
            self._block(f"{kind.title()} {name or self.server.title}", "\t" if self.torque else "    ", pairs)
        return 0

    def _block(self, title, indent, pairs):
        self.out += [title + "\n", *(f"{indent}{key} = {value}\n" for key, value in pairs), "\n"]

    def qstat(self, arguments):
        options, names = getopt.getopt(arguments, "BQf1wxt")
        # There are no arrays for -t to spell out.
        flags = "".join(sorted(option[1] for option, _value in options if option != "-t"))
        unwrapped, foreign = "1w" if self.torque else "w1"
        if foreign in flags:
            self.err.append("qstat: invalid option -- 'w'\n" if self.torque else "qstat: conflicting options.\n")
            return 2
        if flags.replace(unwrapped, "") in ("f", "fx") and unwrapped in flags:
            return self._jobs(names, "x" in flags)
        kind = {"Bf": "server", "Qf": "queue"}.get(flags.replace(unwrapped, ""))
        if not kind or names or unwrapped not in flags:
            raise NotModelled
        for name in self.server.objects[kind]:
            title = f"{kind.title()}: {name or self.server.title}"
            self._block(title, "    ", self.server.listed(kind, name, self.user))
        return 0

    def pbsnodes(self, arguments):
        options, names = getopt.getopt(arguments, "xocrN:" if self.torque else "avorC:")
        flags = "".join(sorted(option[1] for option, _value in options))
        if flags in ("o", "c", "r"):
            return self._mark(names, flags == "o")
        if flags in ("N", "C"):
            directive = Directive(
                "set", "node", names, [Setting("note" if self.torque else "comment", "=", options[0][1])]
            )
            for name in names:
                self.server.change(directive, name, self.user)
            return 0
        if flags not in ("x", "av") or names:
            raise NotModelled
        nodes = {name: self.server.listed("node", name, self.user) for name in self.server.objects["node"]}
        if not nodes:
            raise Refusal("no nodes")
        if self.torque:
            self.out += ["<Data>", *(_xml(name, pairs) for name, pairs in nodes.items()), "</Data>\n"]
        else:
            for name, pairs in nodes.items():
                self._block(name, "     ", pairs)
        return 0

    def _mark(self, names, offline):
        for name in names:
            setting = Setting("state", "+=" if offline else "-=", "offline")
            if self.torque and offline:
                setting = Setting("state", "=", self.server.objects["node"].get(name, {}).get("state", "") + ",offline")
            try:
                self.server.change(Directive("set", "node", names, [setting]), name, self.user)
            except Refusal as refusal:
                if refusal.kind != "new node":
                    raise
                self.err.append(f"Error setting note attribute for {name} - {refusal.words('torque', name)}\n")

    def qsub(self, arguments):
        given = getopt.getopt(arguments, "ha:q:e:o:N:j:m:S:l:r:")[0]
        options = {**dict(given), "-l": " ".join(value for option, value in given if option == "-l")}
        self.out.append(jobs.submit(self.server, options, self.stdin, self.user, self.host) + "\n")

    def qrun(self, arguments):
        options, (job_id,) = getopt.getopt(arguments, "H:")
        nodes = [part.strip("()").partition(":")[0] for part in dict(options)["-H"].split("+")]
        if self.torque and self.server.heard and "offline" in self.server.objects["node"][nodes[0]]["state"]:
            raise Said("Resource temporarily unavailable", 1)
        jobs.start(self.server, self.server.jobs[job_id], nodes)

    def qrls(self, arguments):
        options, job_ids = getopt.getopt(arguments, "h:")
        for job in (self.server.jobs[job_id] for job_id in job_ids):
            job["holds"] = "".join(each for each in job["holds"] if each not in dict(options)["-h"]) or "n"
            job["state"] = "Q" if job["holds"] == "n" else "H"

    def qselect(self, arguments):
        options = dict(getopt.getopt(arguments, "N:s:")[0])
        for job_id, job in self.server.jobs.items():
            if job["state"] in options.get("-s", job["state"]) and job["name"] == options.get("-N", job["name"]):
                self.out.append(job_id + "\n")

    def qdel(self, arguments):
        """Torque keeps a deleted job, and so its queue, unless the job is purged with -p."""
        options, job_ids = getopt.getopt(arguments, "pxW:")
        for job_id in self.server.jobs.keys() & set(job_ids):
            self.server.jobs[job_id]["state"] = "C"
            if not self.torque or ("-p", "") in options:
                del self.server.jobs[job_id]

    def _jobs(self, names, with_history):
        known = {**self.server.jobs, **(self.server.history if with_history or self.torque else {})}
        if self.host != self.server.host and self.server.settings.get("query_other_jobs") != "True":
            known = {name: job for name, job in known.items() if job["user"] == self.user}
        for name in known.keys() & set(names or known):
            self._block(f"Job Id: {name}", "    ", jobs.listed(self.server, known[name]))
        return 153 if set(names) - known.keys() else 0

    def _import(self, directive):
        (name,), (kind, _encoding, path) = directive.names, directive.items
        text = self.stdin if path == "-" else Path(path).read_bytes().decode()
        if hooks.take(hooks.find(self.server.objects["hook"], name), kind, text):
            self.err.append(f"hook '{name}' contents overwritten\n")
        return 0


def _xml(name, pairs):
    fields = [(key, escape(value, {'"': "&quot;", "'": "&apos;"})) for key, value in [("name", name), *pairs]]
    return "<Node>" + "".join(f"<{key}>{value}</{key}>" for key, value in fields) + "</Node>"
