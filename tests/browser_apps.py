"""Small single-page apps for the test server. Their scripts can call `show`, `load` and `sleep`."""

import json
import time

from helpdesk import Reply, filler

_HELPERS = """
const root = document.getElementById('root');
const show = body => { root.innerHTML = `<main><article><h1>${location.pathname}</h1>${body}</article></main>` };
const add = body => root.querySelector('article').insertAdjacentHTML('beforeend', body);
const load = (url, options) => fetch(url, options).then(answer => answer.json());
const sleep = ms => new Promise(done => setTimeout(done, ms));
"""


def shell(code="", head=""):
    return (
        f'<!doctype html><html lang="en"><head><title>Help</title>{head}</head><body><div id="root"></div>'
        f"<script>{_HELPERS}(async () => {{ {code} }})()</script></body></html>"
    )


def text(name):
    return f"<p>{filler(name)} This is {name}.</p>"


def showing(name, more=""):
    return f"show({json.dumps(text(name) + more)});"


def data(name):
    return Reply(json.dumps(text(name)), headers={"Content-Type": "application/json"})


def script(code):
    return Reply(code, headers={"Content-Type": "text/javascript"})


def after(seconds, reply):
    return lambda _: time.sleep(seconds) or reply
