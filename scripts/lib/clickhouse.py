"""Serves ClickHouse's engine from its makers' library, until it is killed.

    clickhouse.py LIBRARY CONFIG FOLDER

The library listens only while a query runs, so it is given one that never ends.
As a shard it aborts if another drops its connection, as for a LIMIT over a Distributed table.
"""

import ctypes
import sys

QUERY = """SYSTEM START LISTEN HTTP; SYSTEM START LISTEN TCP;
SELECT sleep(1) FROM system.numbers SETTINGS max_block_size = 1, max_threads = 1 FORMAT Null"""


def main() -> None:
    library, config, folder = sys.argv[1:]
    words = ["clickhouse", f"--config-file={config}", f"--path={folder}", f"--query={QUERY}"]
    engine = ctypes.CDLL(library)
    engine.chdb_query_cmdline.restype = ctypes.c_void_p
    engine.chdb_result_error.restype = ctypes.c_char_p
    arguments = (ctypes.c_char_p * len(words))(*(word.encode() for word in words))
    result = engine.chdb_query_cmdline(len(words), arguments)
    sys.exit(f"ClickHouse has ended: {engine.chdb_result_error(ctypes.c_void_p(result))!r}")


if __name__ == "__main__":
    main()
