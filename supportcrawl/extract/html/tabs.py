"""Pair each tab panel with the label of its tab, which stands elsewhere in the markup."""

from collections import defaultdict

from selectolax.lexbor import LexborHTMLParser, LexborNode

from supportcrawl.extract.html.tree import tidy

_TABS = (
    "[role=tab], [data-toggle=tab], [data-bs-toggle=tab], .tabbed-labels > label, .tabs-link, .tab-link, .tablinks, "
    ".tabs-menu a, .nav-tabs a"
)
_PANELS = (
    "[role=tabpanel], [class*=tab]:is(.tab-pane, .tabs-pane, .tab-panel, .tabbed-block, .tabcontent, .tabs > .tab)"
)
_MAX_DISTANCE = 6  # from a tab or panel up to the element that holds both
_MAX_LABEL = 200


def find_tabs(tree: LexborHTMLParser) -> tuple[dict[int, str], set[int]]:
    """The label of each panel, and the tabs that those labels replace, by node key."""
    panels = list({node.mem_id: node for node in tree.css(_PANELS)}.values())
    if not panels:
        return {}, set()
    tabs = {node.mem_id: node for node in tree.css(_TABS)}
    outermost = [tab for tab in tabs.values() if tabs.keys().isdisjoint(_holders(tab))]
    labels = {panel.mem_id: "" for panel in panels}
    used: set[int] = set()
    for own_tabs, own_panels in _groups(outermost, panels):
        named = {name: tab for tab in own_tabs for name in _names(tab)}
        shown = [tab for tab in own_tabs if tab.attrs.get("aria-selected") == "true"]
        in_order = own_tabs if len(own_tabs) == len(own_panels) else shown if len(own_panels) == 1 else []
        for index, panel in enumerate(own_panels):
            tab = named.get(panel.id or "") or named.get(panel.attrs.get("aria-labelledby") or "")
            if tab := tab or (in_order[index] if in_order else None):
                labels[panel.mem_id] = tidy(tab.text())[:_MAX_LABEL]
        used.update(tab.mem_id for tab in own_tabs)
    return labels, used


def _groups(tabs: list[LexborNode], panels: list[LexborNode]) -> list[tuple[list[LexborNode], list[LexborNode]]]:
    """Tabs and panels under the nearest element that holds some of both."""
    shared = {key for tab in tabs for key in _holders(tab)} & {key for panel in panels for key in _holders(panel)}
    groups: defaultdict[int, tuple[list[LexborNode], list[LexborNode]]] = defaultdict(lambda: ([], []))
    for side, nodes in enumerate((tabs, panels)):
        for node in nodes:
            if holder := next((key for key in _holders(node) if key in shared), None):
                groups[holder][side].append(node)
    return [group for group in groups.values() if group[1]]


def _holders(node: LexborNode) -> list[int]:
    keys: list[int] = []
    while len(keys) < _MAX_DISTANCE and node.parent:
        node = node.parent
        keys.append(node.mem_id)
    return keys


def _names(tab: LexborNode) -> list[str]:
    values = (tab.attrs.get(name) for name in ("id", "aria-controls", "href", "data-target", "data-bs-target"))
    return [name for value in values if value and (name := value.removeprefix("#"))]
