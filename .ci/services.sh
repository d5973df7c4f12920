# A throwaway PostgreSQL cluster and Redis server on free loopback ports, stopped when the script exits.

postgres_bin() {
    printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort --version-sort | tail -n 1 | xargs dirname
}

install_packages() {
    local missing=()
    command -v make >/dev/null || missing+=(make)
    command -v npm >/dev/null || missing+=(npm)
    command -v chromium >/dev/null || missing+=(chromium)
    command -v redis-server >/dev/null || missing+=(redis-server)
    [[ -x $(postgres_bin)/initdb ]] || missing+=(postgresql)
    if ((${#missing[@]})); then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}"
    fi
}

free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

as_postgres() {
    (cd "$services" && runuser -u postgres -- "$(postgres_bin)/$1" "${@:2}")
}

start_services() {
    services=$(mktemp --directory --tmpdir=/tmp gardefou-services.XXXXXX)
    chown postgres "$services"
    trap stop_services EXIT

    local port
    port=$(free_port)
    as_postgres initdb --pgdata data --auth trust --encoding UTF8 --locale C.UTF-8 --no-sync >/dev/null
    as_postgres pg_ctl start --pgdata data --log postgres.log --silent --options \
        "-p $port -k $services -c listen_addresses=127.0.0.1 -c fsync=off -c max_connections=200"
    export DATABASE_URL="postgres://postgres@127.0.0.1:$port/postgres"

    port=$(free_port)
    redis-server --bind 127.0.0.1 --port "$port" --dir "$services" --save "" >"$services/redis.log" &
    redis_pid=$!
    timeout 20 bash -c "until redis-cli -p $port ping &>/dev/null; do sleep 0.1; done"
    export REDIS_URL="redis://127.0.0.1:$port/0"
}

stop_services() {
    if [[ -n ${redis_pid:-} ]]; then
        kill "$redis_pid" && wait "$redis_pid" || true
    fi
    as_postgres pg_ctl stop --pgdata data --mode immediate --silent || true
    rm -rf "$services"
}
