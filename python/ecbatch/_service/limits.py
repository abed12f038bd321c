"""What the service takes, which its client needs to know too. docs/service.md states each."""

MIB = 1 << 20

HEAD_BYTES = 16 << 10  # of a request's line and headers
# A chunked body may have so many chunks, and one more for each so many bytes.
SHORT_CHUNKS, LEAST_CHUNK_BYTES = 1024, 256
JSON_BYTES = 8 * MIB
ARROW_BYTES = 64 * MIB
BATCH_ITEMS = 1 << 16  # in `batch_input`
ARROW_ROWS = 1 << 19
ARROW_BATCHES = 1024
ARROW_METADATA_BYTES = 256 << 10  # of each message, of which the schema has the arguments

# A request's weight stands for the memory and the hashing that it costs: its body, its result, and
# each single value once for every row.
LEAST_WEIGHT = 128 << 10
REQUEST_WEIGHT = 128 * MIB
# Of the requests that one worker process has accepted and not yet answered.
TOKEN_WEIGHT = 256 * MIB
TOTAL_WEIGHT = 512 * MIB

CONNECTIONS = 4096  # of one worker process
FILES = 2 * CONNECTIONS  # which bounds those in a TLS handshake too
PIPELINED = 8
# A client has this long for a TLS handshake, for a head, and to take some of an answer. For a
# body it has this long, and the time that what it has sent would take at the least rate.
PATIENCE_SECONDS = 10.0
LEAST_BYTES_A_SECOND = 64 << 10
IDLE_SECONDS = 75  # longer than the 60 that load balancers commonly keep a connection

VERIFIER_SECONDS = 2.0  # that a worker waits for a verdict, before it does the row itself
