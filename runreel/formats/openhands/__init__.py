"""OpenHands, before its SDK and with it."""
