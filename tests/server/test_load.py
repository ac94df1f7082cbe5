import threading
from concurrent.futures import ThreadPoolExecutor

from project import rule
from serving import eventually

from supportcrawl import KnowledgeBase
from supportcrawl.server import service

CLIENTS = 45  # more than the threads that the other endpoints share


def test_searches_take_turns_and_hold_up_no_other_endpoint(site, project, api, monkeypatch):
    project.write_policy(allow=[rule(site)])
    arrived, searchers, go = [], set(), threading.Event()
    within_scope, search = service.within_scope, KnowledgeBase.search

    def held_search(*arguments, **asking):
        searchers.add(threading.get_ident())
        go.wait()
        return search(*arguments, **asking)

    monkeypatch.setattr(service, "within_scope", lambda *both: arrived.append(both) or within_scope(*both))
    monkeypatch.setattr(KnowledgeBase, "search", held_search)
    with ThreadPoolExecutor(CLIENTS) as clients:
        answers = clients.map(api.search, ["Where do I park?"] * CLIENTS)
        try:
            eventually(lambda: len(arrived) == CLIENTS and len(searchers) >= service.SEARCHES_AT_ONCE)
            assert api.call("/metrics").status == 200
        finally:
            go.set()
        assert {answer["status"] for answer in answers} == {"no_source"}
    assert len(searchers) == service.SEARCHES_AT_ONCE
