name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  quick:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - run: rustup toolchain install 1.95.0 --profile default && rustup default 1.95.0
      - run: .ci/run quick
  real-tools:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - uses: mamba-org/setup-micromamba@v3
      # Traefik listens on 80 and 443 of a loopback address.
      - run: sudo sysctl net.ipv4.ip_unprivileged_port_start=80
      # The tests with cert-manager run in user and network namespaces, which Ubuntu restricts.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run real-tools
