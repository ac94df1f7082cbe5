"""Zendesk's and Intercom's article APIs on a local server, with their documented paging, limits and errors."""

import json
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

from helpdesk import Reply, Site, filler

TOKEN = "token-of-the-help-desk"


def answer(value, status=200):
    return Reply(json.dumps(value), status, {"Content-Type": "application/json", "ETag": None})


def slug(title):
    return re.sub(r"\W+", "-", title)


class Api(Site):
    """`fault` is given each request's path and query, and may answer in the API's place."""

    def __init__(self):
        super().__init__()
        self.records, self.page_limit, self.token, self.fault = {}, 100, TOKEN, lambda path, query: None
        self.outage = self._answer

    def _answer(self, handler):
        address = urlsplit(handler.path)
        query = dict(parse_qsl(address.query))
        return self.fault(address.path, query) or self.reply(address.path, query, handler.headers)


class ZendeskApi(Api):
    def put(self, number, title=None, text=None, locale="en-us", **fields):
        """Creates or edits one translation, and returns its public address."""
        record = self.records.setdefault((locale, number), {"id": number, "locale": locale, "title": f"Topic {number}"})
        defaults = {
            "body": f"<p>{filler(f'{locale}{number}')}</p>",
            "draft": False,
            "user_segment_id": None,
            "label_names": [],
            "outdated": False,
            "outdated_locales": [],
            "edited_at": "2025-03-01T10:00:00Z",
            "updated_at": "2025-06-01T10:00:00Z",
            "vote_sum": 0,
        }
        given = {"title": title, "body": text and f"<p>{text}</p>"}
        record |= defaults | record | {name: value for name, value in given.items() if value} | fields
        record["html_url"] = f"https://help.harbor.example/hc/{locale}/articles/{number}-{slug(record['title'])}"
        return record["html_url"]

    def reply(self, path, query, headers):
        if headers["Authorization"] not in (None, f"Bearer {self.token}"):
            return answer({"error": "invalid_token", "error_description": "The access token has expired"}, 401)
        if not (asked := re.fullmatch(r"/api/v2/help_center/([\w-]+)/articles(?:/(\d+))?", path)):
            return answer({"error": "InvalidEndpoint"}, 404)

        def shown(record):
            hidden = record.get("draft") or record.get("user_segment_id") or record.get("user_segment_ids")
            return record and (headers["Authorization"] or not hidden)

        if asked[2]:
            record = self.records.get((asked[1], int(asked[2])), {})
            return answer({"article": record}) if shown(record) else answer({"error": "RecordNotFound"}, 404)
        listed = [each for (locale, _), each in sorted(self.records.items()) if locale == asked[1] and shown(each)]
        return self._by_cursor(path, query, listed) if "page[size]" in query else self._by_offset(path, query, listed)

    def _by_cursor(self, path, query, listed):
        if int(query["page[size]"]) > 100:
            return answer({"error": "InvalidPaginationParameter"}, 400)
        after = int(urlsafe_b64decode(query.get("page[after]", "MA==")))
        left = [each for each in listed if each["id"] > after]
        page = left[: min(int(query["page[size]"]), self.page_limit)]
        cursor = urlsafe_b64encode(b"%d" % page[-1]["id"]).decode() if page else None
        links = {"next": f"{self.origin}{path}?{urlencode(query | {'page[after]': cursor})}"}
        return answer({"meta": {"has_more": left != page, "after_cursor": cursor}, "links": links, "articles": page})

    def _by_offset(self, path, query, listed):
        if (number := int(query.get("page", 1))) > 100:
            return answer({"error": "InvalidPaginationDepth"}, 400)
        following = f"{self.origin}{path}?page={number + 1}" if len(listed) > 30 * number else None
        return answer({"articles": listed[30 * (number - 1) : 30 * number], "next_page": following})


class IntercomApi(Api):
    """Pages go by number, with the latest edit first."""

    _clock = count(1_740_000_000)

    def put(self, number, title=None, text=None, **fields):
        record = self.records.setdefault(number, {"type": "article", "id": str(number), "title": f"Topic {number}"})
        defaults = {"body": f"<p>{filler(number)}</p>", "state": "published", "help_center_audience": "everyone"}
        given = {"title": title, "body": text and f"<p>{text}</p>", "updated_at": next(self._clock)}
        record |= defaults | record | {name: value for name, value in given.items() if value} | fields
        url = f"https://help.harbor.example/en/articles/{number}-{slug(record['title']).lower()}"
        record["url"] = None if record["state"] == "draft" else url
        return url

    def reply(self, path, query, headers):
        if headers["Authorization"] != f"Bearer {self.token}":
            return self._error(401, "unauthorized", "Access Token Invalid")

        def versioned(record):
            knows_audiences = headers["Intercom-Version"] == "2.17"
            return {name: value for name, value in record.items() if knows_audiences or "audience" not in name}

        if path != "/articles":
            record = self.records.get(int(path.removeprefix("/articles/")))
            return answer(versioned(record)) if record else self._error(404, "not_found", "Resource Not Found")
        size, number = min(int(query.get("per_page", 25)), self.page_limit), int(query.get("page", 1))
        listed = sorted(self.records.values(), key=lambda record: -record["updated_at"])
        pages = {"type": "pages", "page": str(number), "per_page": str(size), "total_pages": -(-len(listed) // size)}
        if number < pages["total_pages"]:
            pages["next"] = f"{self.origin}/articles?page={number + 1}&per_page={size}"
        data = [versioned(each) for each in listed[size * (number - 1) : size * number]]
        return answer({"type": "list", "pages": pages, "total_count": len(listed), "data": data})

    def _error(self, status, code, message):
        return answer({"type": "error.list", "errors": [{"code": code, "message": message}]}, status)


def write_desk_policy(project, api, source=None, **keys):
    named = {"zendesk": api.origin, "locales": ["en-us"]} if isinstance(api, ZendeskApi) else {"intercom": api.origin}
    defaults = {
        "allow": [{"prefix": "https://help.harbor.example/", "owner": "support"}],
        "headers": {"Authorization": "Bearer ${DESK_TOKEN}"},
    }
    return project.write_policy(source=named | (source or {}), **defaults | keys)
