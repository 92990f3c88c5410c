"""How long a test waits for a browser or a server. Only a failure waits that long, so it is generous."""

SECONDS = 180
MILLISECONDS = 1000 * SECONDS
