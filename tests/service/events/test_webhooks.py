import base64
import threading
import time
from datetime import datetime

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from mien_service.domain.events import PendingEvent, Target
from mien_service.events import webhook
from mien_service.events.message import Message
from mien_service.events.signatures import new_secret
from mien_service.events.transport import Undelivered
from mien_service.storage.tables import now
from tests.support.api import ok, refusal
from tests.support.faces import photo
from tests.support.receivers import Receiver, certificate
from tests.support.server import eventually
from tests.support.site import PEOPLE, STRANGER


def test_an_arrival_is_one_signed_call(any_site, receiver):
    site, label = any_site, 'Ада "Lovelace"'
    ok(site.api.patch(f"/subjects/{site.ids['Ada']}", json={"label": label}))
    target = site.add(receiver.url)
    ok(site.api.identify(photo(PEOPLE["Grace"])))  # An administrator's key is no door.
    arrival_id = site.arrive()
    [delivery] = site.settled(target)
    [call], [arrival] = receiver.calls, ok(site.api.get("/arrivals"))["items"]
    event = Webhook(target["secret"]).verify(call.body, call.headers)
    with pytest.raises(WebhookVerificationError):
        Webhook(new_secret()).verify(call.body, call.headers)
    fresh_until = datetime.fromisoformat(event["data"].pop("fresh_until"))
    assert (fresh_until - datetime.fromisoformat(event["timestamp"])).total_seconds() == 60
    assert event == {
        "type": "arrival",
        "timestamp": arrival["created_at"],
        "data": {
            "id": arrival_id,
            "subject": "Ada",
            "subject_id": site.ids["Ada"],
            "label": label,
            "door": "Front door",
            "key_id": site.key["id"],
            "collection": site.collection,
            "reason": None,
        },
    }
    assert call.headers["webhook-id"] == delivery["id"] == arrival_id
    assert (delivery["state"], delivery["attempts"], delivery["late"]) == ("delivered", 1, False)


def test_a_target_gets_only_what_it_asks_for(site, receiver):
    side = site.add_door("Side door")
    plain = site.add(receiver.url)
    strangers = site.add(receiver.url, events="unknown,spoof")
    one_door = site.add(receiver.url, door="Side door")
    elsewhere = site.add(receiver.url, collection="elsewhere")
    site.arrive()
    site.arrive(key=side)
    site.show(STRANGER)
    sent = [
        [(one["type"], one["door"][0]) for one in reversed(site.settled(target))]
        for target in (plain, strangers, one_door, elsewhere)
    ]
    arrivals = [("arrival", "F"), ("arrival", "S")]
    assert sent == [arrivals, [*arrivals, ("unknown", "F")], arrivals[1:], []]
    [unknown] = [event["data"] for event in receiver.events(6) if event["type"] == "unknown"]
    assert (unknown["subject"], unknown["reason"]) == (None, "no_one_close")


def test_a_refused_member_is_a_denied_event_and_is_filed_under_them(any_site, receiver):
    site = any_site
    asking, plain = site.add(receiver.url, events="denied"), site.add(receiver.url)
    ok(site.api.patch(f"/doors/{site.key['door_id']}", json={"allow": [{"group": "it"}]}))
    answer = site.show(PEOPLE["Ada"])
    [event] = receiver.events(1)
    named = event["data"]["subject"], event["data"]["reason"]
    assert (event["type"], *named) == ("denied", "Ada", "not_allowed")
    assert (len(site.settled(asking)), site.deliveries(plain)) == (1, [])
    [attempt] = ok(site.api.get("/identifications", params={"search": "ada"}))["items"]
    assert (attempt["nearest"], attempt["reason"], attempt["subject"]) == (*named, None)
    again = site.server.api(key=site.key["key"]).get(f"/identifications/{answer['id']}")
    assert ok(again)["reason"] == "not_allowed" and site.ids["Ada"] not in again.text


def test_a_target_ends_with_its_collection(site, receiver):
    target = site.add(receiver.url, collection=site.collection)
    ok(site.api.delete(f"/collections/{site.collection}"))
    assert target["id"] not in site.api.get("/webhooks").text


def test_a_repeat_sends_nothing_and_a_collection_that_keeps_nothing_still_sends(site, receiver):
    settings = {"cooldown_seconds": 600, "keep_results_hours": 0}
    ok(site.api.put(f"/collections/{site.collection}", json=settings))
    target = site.add(receiver.url)
    for name in ("Ada", "Ada", "Grace"):
        site.arrive(name)
    assert len(site.settled(target)) == 2
    assert sorted(event["data"]["subject"] for event in receiver.events(2)) == ["Ada", "Grace"]


def test_a_failed_call_is_repeated_with_its_id_and_holds_up_no_other(any_site, receiver):
    site = any_site
    receiver.answer = lambda call, _: 500 if call.event["data"]["subject"] == "Ada" else 200
    target = site.add(receiver.url)
    first = site.arrive("Ada")
    assert site.failures(target)[0]["error"] == "The receiver answered 500."
    site.arrive("Grace")
    eventually(lambda: site.deliveries(target)[0]["state"] == "delivered")
    receiver.answer = 200
    assert [one["state"] for one in site.settled(target)] == ["delivered"] * 2
    repeats = [call for call in receiver.calls if call.headers["webhook-id"] == first]
    assert len(repeats) == site.deliveries(target)[1]["attempts"] > 1
    assert len({call.event["timestamp"] for call in repeats}) == 1


def test_a_late_arrival_is_not_sent_as_an_arrival(site, receiver):
    receiver.stop()
    sheet = site.add(f"{receiver.url}/sheet", fresh_seconds=1)
    relay = site.add(f"{receiver.url}/relay", fresh_seconds=1, send_late=False)
    site.arrive()
    eventually(lambda: site.deliveries(sheet)[0]["late"])
    time.sleep(0.5)
    receiver.start()
    assert site.settled(sheet)[0]["state"] == "delivered"
    assert site.settled(relay)[0]["state"] == "failed"
    assert [(call.path, call.event["type"]) for call in receiver.calls] == [
        ("/hook/sheet", "arrival.late")
    ]


@pytest.mark.parametrize("bar", [{"disabled": True}, {"valid_from": "2999-01-01"}], ids=str)
def test_pending_events_follow_erasure_and_disabling(any_site, receiver, bar):
    site, receiver.answer = any_site, 503
    target = site.add(receiver.url)
    site.arrive("Ada")
    kept = site.arrive("Grace")
    site.failures(target)
    ok(site.api.delete(f"/subjects/{site.ids['Ada']}"))
    ok(site.api.patch(f"/subjects/{site.ids['Grace']}", json=bar))
    assert [one["id"] for one in site.deliveries(target)] == [kept]
    eventually(lambda: site.deliveries(target)[0]["late"])
    receiver.answer = 200
    assert [(one["id"], one["state"]) for one in site.settled(target)] == [(kept, "delivered")]
    last = receiver.calls[-1].event
    assert (last["type"], last["data"]["subject"]) == ("arrival.late", "Grace")


@pytest.mark.parametrize("change", ["revoke the key", "close the door"])
def test_a_pending_arrival_opens_nothing_once_it_is_withdrawn(site, receiver, change):
    receiver.stop()
    sheet, relay = site.add(receiver.url), site.add(receiver.url, send_late=False)
    site.arrive()
    if change == "revoke the key":
        ok(site.api.delete(f"/keys/{site.key['id']}"))
    else:
        ok(site.api.patch(f"/doors/{site.key['door_id']}", json={"allow": []}))
    eventually(lambda: all(site.deliveries(each)[0]["late"] for each in (sheet, relay)))
    receiver.start()
    assert site.settled(sheet)[0]["state"] == "delivered"
    assert [call.event["type"] for call in receiver.calls] == ["arrival.late"]


def test_a_mistyped_address_is_mended_without_losing_the_secret_or_what_waits(any_site, receiver):
    site, receiver.answer = any_site, lambda call, _: 200 if call.path == "/hook" else 404
    target = site.add(f"{receiver.url}o?token=1", name="Relay", events="spoof")
    arrival_id = site.arrive()
    site.failures(target)
    assert refusal(site.api.patch(target["path"], json={"url": target["url"]}))[0] == 422
    changed = ok(site.api.patch(target["path"], json={"url": receiver.url}))
    assert (changed["name"], changed["events"]) == ("Relay", ["arrival", "spoof"])
    assert site.settled(target)[0]["state"] == "delivered"
    call = receiver.calls[-1]
    assert Webhook(target["secret"]).verify(call.body, call.headers)["data"]["id"] == arrival_id


def test_a_merge_keeps_pending_events(site, receiver):
    receiver.stop()
    target = site.add(receiver.url)
    site.arrive("Ada")
    site.failures(target)
    merge = {"into": site.ids["Grace"], "force": True}
    ok(site.api.post(f"/subjects/{site.ids['Ada']}/merge", json=merge))
    attempts = site.deliveries(target)[0]["attempts"]
    eventually(lambda: site.deliveries(target)[0]["attempts"] > attempts)
    assert receiver.start().events(1)[0]["data"]["subject"] == "Grace"


def test_a_receiver_that_hangs_holds_up_neither_the_door_nor_another_target(site, receiver):
    release = threading.Event()
    with Receiver(lambda *_: release.wait(120) and 200) as hanging:
        stuck = site.add(hanging.url)
        site.add(receiver.url)
        ids = {site.arrive() for _ in range(10)}
        assert {event["data"]["id"] for event in receiver.events(10)} == ids
        assert {one["state"] for one in site.deliveries(stuck)} == {"pending"}
        release.set()
        assert {one["state"] for one in site.settled(stuck)} == {"delivered"}


def test_the_test_button_says_what_went_wrong_and_follows_no_redirect(site, receiver):
    target = site.add(receiver.url)
    assert site.test(target)["state"] == "delivered"
    receiver.answer = 307
    assert "follows no redirect" in site.test(target)["error"]
    assert [(call.path, call.event["type"]) for call in receiver.calls] == [("/hook", "test")] * 2
    receiver.stop()
    failed = site.test(target)
    assert (failed["state"], failed["attempts"]) == ("failed", 1)
    assert "Connection refused" in failed["error"]


def test_no_secret_or_name_reaches_a_listing_or_the_log(site, receiver):
    receiver.answer = 500
    target = site.add(f"http://user:pa%40ssword@localhost:{receiver.port}/hook?token=t0ken")
    site.arrive()
    site.failures(target)
    call = receiver.calls[0]
    assert (call.path, call.headers["host"]) == ("/hook?token=t0ken", f"localhost:{receiver.port}")
    assert base64.b64decode(call.headers["authorization"][6:]) == b"user:pa@ssword"
    [listed] = [one for one in ok(site.api.get("/webhooks"))["items"] if one["id"] == target["id"]]
    assert (listed["url"], listed["pending"]) == (
        f"http://***@localhost:{receiver.port}/hook?***",
        1,
    )
    audit = site.api.get("/audit", params={"target": target["id"]})
    assert [entry["action"] for entry in ok(audit)["items"]] == ["webhook.add"]
    log = site.server.log_file.read_text()
    assert target["id"] in log
    shown = str([listed, site.deliveries(target), audit.text, log])
    assert [s for s in ("ssword", "t0ken", target["secret"][6:], "Ada") if s in shown] == []


def test_removing_a_target_drops_its_events(any_site, receiver):
    site, receiver.answer = any_site, 500
    target = site.add(receiver.url)
    site.arrive()
    assert refusal(site.api.delete(f"/mqtt/{target['id']}")) == (404, "unknown_target")
    ok(site.api.delete(target["path"]))
    assert refusal(site.api.get(f"{target['path']}/deliveries")) == (404, "unknown_target")
    assert target["id"] not in site.api.get("/webhooks").text


def test_only_an_administrator_of_the_whole_service_sets_targets(site, receiver):
    target = site.add(receiver.url)
    bound = {"name": "Bound", "scopes": ["admin"], "collection": site.collection}
    routes = [("GET", "/webhooks"), ("POST", "/webhooks"), ("GET", "/mqtt"), ("POST", "/mqtt")]
    routes += [("POST", f"{target['path']}/test"), ("DELETE", target["path"])]
    for key in (site.key, ok(site.api.post("/keys", json=bound))):
        api = site.server.api(key=key["key"])
        assert {api.request(*route).status_code for route in routes} == {403}


@pytest.mark.parametrize(
    ("route", "fields"),
    [
        ("/webhooks", {"url": "OWN/hook"}),
        ("/webhooks", {"url": "ftp://OWN/"}),
        ("/webhooks", {"url": "http://127.0.0.1:99999/"}),
        ("/webhooks", {"url": "http://OWN/" + "a" * 2000}),
        ("/webhooks", {"events": ["departure"]}),
        ("/webhooks", {"fresh_seconds": 0}),
        ("/webhooks", {"event": "unknown"}),
        ("/mqtt", {"url": "http://OWN"}),
        ("/mqtt", {"url": "mqtt://OWN/topic"}),
        ("/mqtt", {"topic": "mien/#"}),
        ("/mqtt", {"topic": "mien\n"}),
        ("/mqtt", {"password": "alone"}),
    ],
)
def test_a_bad_target_is_refused(server, receiver, route, fields):
    url = fields.get("url", "mqtt://OWN" if route == "/mqtt" else "http://OWN")
    url = url.replace("OWN", f"127.0.0.1:{receiver.port}")
    reply = server.api().post(route, json=fields | {"url": url})
    assert refusal(reply) == (422, "invalid_request")


def send(url, seconds=60, kind="test"):
    target = Target("id", "webhook", now(), [], None, None, 60, True, None, url, new_secret())
    message = Message(PendingEvent("id", kind, now(), "key"), now(), late=False)
    webhook.Webhook(target).send(message, time.monotonic() + seconds)


def test_an_arrival_that_goes_stale_while_connecting_is_not_sent(receiver):
    with pytest.raises(Undelivered, match="in time"):
        send(receiver.url, kind="arrival")
    assert receiver.calls == []


def test_an_answer_that_trickles_in_is_cut_off(receiver):
    def trickle(_, stream):
        stream.write(b"HTTP/1.1 200 OK\r\n")
        while True:
            stream.write(b"x")
            time.sleep(0.05)

    receiver.answer = trickle
    with pytest.raises(Undelivered, match="in time"):
        send(receiver.url, seconds=0.5)


def test_https_is_checked_against_the_name(tmp_path, monkeypatch):
    files = certificate(tmp_path)
    with Receiver(tls=files) as receiver:
        with pytest.raises(Undelivered, match="not trusted"):
            send(f"https://localhost:{receiver.port}")
        monkeypatch.setenv("SSL_CERT_FILE", str(files[0]))
        monkeypatch.setattr(webhook, "_tls", webhook._tls.__wrapped__)
        with pytest.raises(Undelivered, match="not trusted"):
            send(f"https://127.0.0.1:{receiver.port}")
        send(f"https://localhost:{receiver.port}")
    assert len(receiver.calls) == 1
