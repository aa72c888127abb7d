"""The fake API server's objects: versions, the log that watches follow, and patches."""

import collections
import copy
import json
import threading

Change = collections.namedtuple("Change", "version resource fields line")


def fields_of(item):
    return {"metadata.name": item["metadata"]["name"], "spec.nodeName": item.get("spec", {}).get("nodeName", "")}


def merge(target, patch, strategic):
    """A JSON merge patch. A strategic one differs, on a Node, in merging conditions by type."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        elif strategic and key == "conditions":
            by_type = {condition["type"]: condition for condition in merged.get(key, [])}
            for condition in value:
                by_type[condition["type"]] = merge(by_type.get(condition["type"]), condition, False)
            merged[key] = [condition for condition in by_type.values() if condition.get("$patch") != "delete"]
        else:
            merged[key] = merge(merged.get(key), value, strategic)
    return merged


class Store:
    def __init__(self):
        self.changed = threading.Condition()
        self.version = self.oldest_version = 1
        self._objects = collections.defaultdict(dict)
        self._log = collections.deque()

    def get(self, resource, name, namespace=""):
        with self.changed:
            return copy.deepcopy(self._objects[resource].get((namespace, name)))

    def list(self, resource):
        with self.changed:
            return self.version, [item for _, item in sorted(self._objects[resource].items())]

    def put(self, resource, item):
        key = item["metadata"].get("namespace", ""), item["metadata"]["name"]
        with self.changed:
            kind = "MODIFIED" if key in self._objects[resource] else "ADDED"
            self._objects[resource][key] = stored = self._record(resource, kind, item)
            return stored

    def delete(self, resource, name, namespace=""):
        with self.changed:
            self._record(resource, "DELETED", self._objects[resource].pop((namespace, name)))

    def _record(self, resource, kind, item):
        self.version += 1
        item = {**item, "metadata": {**item["metadata"], "resourceVersion": str(self.version)}}
        line = json.dumps({"type": kind, "object": item}, ensure_ascii=False).encode() + b"\n"
        self._log.append(Change(self.version, resource, fields_of(item), line))
        if len(self._log) > 4000:
            self.oldest_version = self._log.popleft().version
        self.changed.notify_all()
        return item

    def changes_since(self, version):
        return [change for change in self._log if change.version > version]

    def compact(self):
        """Forgets the log, so that a watch from any version given out so far is told 410."""
        with self.changed:
            self.version += 1
            self.oldest_version = self.version
            self._log.clear()
            self.changed.notify_all()
