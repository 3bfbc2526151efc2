"""An AG-UI protocol client with no screen: events in, a conversation out."""
