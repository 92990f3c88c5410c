"""A small project, and a way to take its tests without a browser."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from urllib.parse import urljoin, urlsplit

import httpx
import lxml.html

from mteval.io.tables import read_table
from tests.files import write_all

SOURCES = ["猫です。", "犬が走る。", "<b>雨</b>が降る。", "駅はどこですか。"]
REFERENCES = ["It is a cat.", "The dog runs.", "Rain is falling.", "Where is the station?"]
OUTPUTS = ["Is cat.", "Dog run.", "It rains.", "Where station?"]
SCRIPT = {"Accept": "application/json"}
PASSAGE = """
source = "Bees number {n}."
control = "蜂は{n}匹だ。"
[[questions]]
text = "何匹か。"
options = ["一匹", "二匹", "三匹"]
answer = "{key}"
[[questions]]
text = "何の話か。"
options = ["蜂", "蟻"]
answer = "A"
"""


def make_project(root, sources=SOURCES, references=REFERENCES):
    files = {
        "mteval.toml": "",
        "corpora/talk/corpus.toml": 'pair = "ja-en"\nsource = "source.txt"\nreferences = ["ref.txt"]\n',
        "corpora/talk/source.txt": "\n".join(sources),
        "corpora/talk/ref.txt": "\n".join(references),
        "systems/zebra.toml": 'adapter = "file"\npair = "ja-en"\npath = "zebra.txt"\n',
        "zebra.txt": "\n".join(OUTPUTS),
        "corpora/bees/study.toml": 'pair = "en-ja"\ncontrol = "quagga"\n',
        "corpora/bees/passages/one.toml": PASSAGE.format(n=1, key="A"),
        "corpora/bees/passages/two.toml": PASSAGE.format(n=2, key="B"),
        "systems/okapi.toml": 'adapter = "file"\npair = "en-ja"\npath = "okapi.txt"\n',
        "okapi.txt": "蜂は番号1。\n蜂は番号2。\n",
    }
    return write_all(root, files)


def consent_form(score=600):
    return {"consent": "yes", "score": str(score), "date": date.today().isoformat()}


def rows(path, *columns):
    table = read_table(path, columns)
    return list(zip(*map(table.text, columns), strict=True))


class Site:
    """Forms filled in without a browser. `request` is as in httpx."""

    now = 0.0

    def __init__(self, request):
        self.request = request

    def page(self, link, **options):
        return lxml.html.fromstring(self.request("GET", link, follow_redirects=True, **options).text)

    def post(self, link, **fields):
        return self.request("POST", link, data=fields)

    def follow(self, link, reply):
        assert reply.status_code == 303
        return self.page(urljoin(link, reply.headers["location"]))

    def resume(self, link):
        """Open the link, and press its button to continue."""
        [position] = self.page(link).xpath("//button[@name='start']/@value")
        return self.follow(link, self.post(link, start=position))

    def start(self, link, score=600):
        """Consent, with a score or with the fields that stand for one, and open the first task."""
        form = consent_form() | score if isinstance(score, dict) else consent_form(score)
        page = self.follow(link, self.post(link, **form))
        return page if position_on(page) else self.resume(link)

    def take(self, link, answer, score=600, stop_after=None):
        """Consent, and give each page the fields that `answer(page)` returns."""
        page, answered = self.start(link, score), 0
        while page.forms and answered != stop_after:
            self.now += 6
            page = self.follow(link, self.post(link, position=position_on(page), **answer(page)))
            answered += 1
        return page

    def state(self, link):
        """What a page's script is told."""
        return self.request("GET", link, headers=SCRIPT).json()


class LocalSite(Site):
    """The app in this process, with a clock that moves only when told. It keeps every reply."""

    def __init__(self, app, now):
        self.app, self.store, self.now, self.replies = app, app.state.store, now, []
        app.state.clock = lambda: self.now

    def client(self):
        return httpx.AsyncClient(transport=httpx.ASGITransport(self.app), base_url="http://127.0.0.1")

    def request(self, method, link, **options):
        async def send():
            async with self.client() as client:
                return await client.request(method, link, **options)

        with ThreadPoolExecutor() as apart:  # Playwright keeps an event loop running in this thread.
            self.replies.append(apart.submit(asyncio.run, send()).result())
        return self.replies[-1]


def position_on(page):
    return next(iter(page.xpath("//input[@name='position']/@value")), None)


def source_on(page):
    return page.find_class("source")[0].text_content()


def token_of(link):
    return urlsplit(link).path.rpartition("/")[2]
