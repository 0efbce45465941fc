"""Sending what the outbox holds, to webhooks and MQTT brokers."""
