# shellcheck shell=bash
# What every script needs: where things are, and how to fail.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build_dir=$(realpath -m "${BUILD_DIR:-$root/build}")
build_jobs=${BUILD_JOBS:-$(nproc)}
export root build_dir build_jobs

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the comment at the head of the calling script.
usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# Prints the folder of PostgreSQL's programs: PG_BIN, or else the newest that Debian installed.
postgres_bin() {
  local bin=${PG_BIN:-$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)}
  bin=${bin%/initdb}
  [[ -x $bin/initdb ]] || die "no PostgreSQL server in $bin; run scripts/setup, or set PG_BIN"
  echo "$bin"
}

# conda_bin postgresql|mysql VERSION prints the folder in which scripts/setup puts those programs.
# It is outside the checkout, which a server's user may not be able to read.
conda_bin() {
  echo "/var/tmp/synchpoint-$1-$2-$EUID/bin"
}

# ClickHouse's engine, as its makers publish it for embedding. That it serves HTTP is not promised, so
# the version is pinned.
export clickhouse_version=26.7.3-stable.1
clickhouse_library() {
  echo "/var/tmp/synchpoint-clickhouse-$clickhouse_version-$EUID/libchdb.so"
}

# Prints CLANG_TIDY, or else the name of Debian's program and package. Version 22 leaves the
# system's headers unchecked, and so takes less than half the time of the default 14.
clang_tidy() {
  echo "${CLANG_TIDY:-clang-tidy-22}"
}

# Keeps the caller's own databases and settings away from the private servers' clients.
forget_database_environment() {
  local name
  for name in $(compgen -e); do
    case $name in
      MYSQL_BIN) ;;
      PG[A-Z]* | MYSQL_* | SYNCHPOINT_SOURCE | SYNCHPOINT_TARGET | SYNCHPOINT_FAULT) unset "$name" ;;
      SYNCHPOINT_DISTRIBUTION) unset "$name" ;;
    esac
  done
}

# Makes a temporary folder that a server's unprivileged user can pass through.
make_scratch() {
  local folder
  folder=$(mktemp -d "${TMPDIR:-/tmp}/synchpoint-$1.XXXXXX")
  chmod 711 "$folder"
  echo "$folder"
}
