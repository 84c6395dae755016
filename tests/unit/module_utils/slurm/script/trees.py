"""Directory trees as data: a relative name maps to its type, and its content and mode or its target."""

import os


def script(word="ok", interpreter="/bin/sh"):
    return f"#!{interpreter}\necho {word}\n"


def file(content, mode="0755"):
    return {"type": "file", "content": content, "mode": mode}


def link(target):
    return {"type": "link", "target": target}


DIRECTORY = {"type": "directory", "mode": "0755"}


def build(root, tree):
    for name, entry in tree.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if entry["type"] == "link":
            path.symlink_to(entry["target"])
            continue
        if entry["type"] == "directory":
            path.mkdir(exist_ok=True)
        else:
            path.write_bytes(entry["content"].encode("utf-8", "surrogateescape"))
        path.chmod(int(entry["mode"], 8))


def read(root):
    def describe(path):
        if path.is_symlink():
            return link(os.readlink(path))
        mode = f"{path.stat().st_mode & 0o7777:04o}"
        if path.is_dir():
            return {"type": "directory", "mode": mode}
        return file(path.read_bytes().decode("utf-8", "surrogateescape"), mode)

    return {str(path.relative_to(root)): describe(path) for path in root.rglob("*")}
