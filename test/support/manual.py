"""The tables of docs/nodes.md, and the rows that the code implies for them."""

import json
import re
from dataclasses import fields
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
EVERY_NODES = ("/rosout", "/parameter_events", "transition_event")


def table(node, heading):
    section = (DOCS / "nodes.md").read_text().split(f"## {node}\n")[1].split("\n## ")[0]
    lines = re.findall(r"^\| (.*) \|$", section.split(f"### {heading}\n")[1].split("###")[0], re.M)
    return [line.split(" | ") for line in lines[1:]]


def parameter_rows(settings):
    rows = []
    for spec in fields(settings):
        about, default = spec.metadata, spec.default
        if about["choices"]:
            allowed = ", ".join(f"`{json.dumps(choice)}`" for choice in about["choices"])
        elif isinstance(default, str | bool) or default == ():
            allowed = "any"
        else:
            allowed = f"{about['low']:g} to {about['high']:g}"
        shown = (
            "unbounded" if default and isinstance(default, tuple) else f"`{json.dumps(default)}`"
        )
        live = "yes" if about["live"] else "no"
        rows.append([f"`{spec.name}`", shown, allowed, live, about["description"]])
    return rows


def documented(node, heading):
    return {row[0].strip("`"): row[1].strip("`") for row in table(node, heading)}


def running(rig, node, heading):
    graph = rig.node
    if (node, rig.namespace) not in graph.get_node_names_and_namespaces():
        return {}
    ask = {
        "Subscribed": graph.get_subscriber_names_and_types_by_node,
        "Published": graph.get_publisher_names_and_types_by_node,
    }
    return {
        re.sub("/compressed.*", "", name.removeprefix(f"{rig.namespace}/")): re.sub(
            "msg/(Compressed)?", "", kinds[0]
        )
        for name, kinds in ask[heading](node, rig.namespace)
        if not name.endswith(EVERY_NODES)
    }
