"""Home Assistant's core with MQTT and the docs' automation, and nothing else of it.

It runs in its own Python, and prints a line for each change of an entity and each unlocking.
"""

import asyncio
import json
import socket
import sys

import yaml
from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.auth import auth_manager_from_config
from homeassistant.setup import async_setup_component


def say(**facts):
    print(json.dumps(facts), flush=True)


@core.callback
def changed(event):
    if state := event.data["new_state"]:
        say(entity=state.entity_id, state=state.state, subject=state.attributes.get("subject"))


async def main(folder, port, automation):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth_manager_from_config(hass, [], [])
    with socket.create_server(("127.0.0.1", 0)) as free:
        http = {"server_host": ["127.0.0.1"], "server_port": free.getsockname()[1]}
    config = {"http": http, "automation": yaml.safe_load(automation)}
    hass.bus.async_listen("state_changed", changed)
    hass.services.async_register("lock", "unlock", lambda _: say(unlocked=True))
    for component in ("homeassistant", "http", "automation"):
        assert await async_setup_component(hass, component, config), component
    broker = {"broker": "127.0.0.1", "port": int(port), "protocol": "5"}
    entry = config_entries.ConfigEntry(
        domain="mqtt",
        title="Broker",
        data=broker,
        options={},
        version=1,
        minor_version=2,
        source="user",
        unique_id=None,
        discovery_keys={},
        subentries_data=None,
    )
    await hass.config_entries.async_add(entry)
    await hass.async_start()
    say(started=True)
    await asyncio.Event().wait()


asyncio.run(main(*sys.argv[1:]))
