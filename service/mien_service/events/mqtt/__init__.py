"""Publishing events to an MQTT broker, and describing them to Home Assistant."""
