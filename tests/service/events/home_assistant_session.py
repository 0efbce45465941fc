"""Home Assistant's core with MQTT and the docs' automation, and nothing else of it.

It runs in its own Python, and prints a line for each change of an entity and each unlocking.
"""

import asyncio
import json
import sys
from pathlib import Path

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
    Path(folder, "configuration.yaml").touch()
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth_manager_from_config(hass, [], [])
    # Taken as loaded, so that it listens on no port and looks for no network.
    for component in ("http", "file_upload", "websocket_api"):
        hass.config.components.add(component)
    config = {"automation": yaml.safe_load(automation)}
    hass.bus.async_listen("state_changed", changed)
    hass.services.async_register("lock", "unlock", lambda _: say(unlocked=True))
    for component in ("homeassistant", "automation"):
        assert await async_setup_component(hass, component, config), component
    broker = {"broker": "127.0.0.1", "port": int(port), "protocol": "5"}
    entry = config_entries.ConfigEntry(
        domain="mqtt",
        title="Broker",
        data=broker,
        options={},
        version=2,
        minor_version=1,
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
