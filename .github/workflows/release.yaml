name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        include:
          # A program needs a C library as new as the one that it was built with, so these build on Debian 12.
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, container: "rust:1.95.0-bookworm" }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, container: "rust:1.95.0-bookworm" }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: target/${{ matrix.target }}/dist/tenantgate${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95.0 --profile minimal --target "$TARGET"
      - run: cargo +1.95.0 build --locked --profile dist --target "$TARGET"
      - name: Check that it renders
        run: |
          case=fixtures/cases/mode-http01
          "$PROGRAM" -f "$case/values.yaml" <"$case/input.yaml" | cmp - "$case/expected.yaml"
      - name: Pack
        run: |
          name=tenantgate-$GITHUB_REF_NAME-$TARGET
          mkdir -p "$name" dist
          cp -R "$PROGRAM" LICENSE README.md CHANGELOG.md docs charts "$name"
          "$PROGRAM" man >"$name/tenantgate.1"
          tar -czf "dist/$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
  charts:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v7
      - run: .ci/package-charts "${GITHUB_REF_NAME#v}" dist
      - name: Push
        run: |
          helm registry login "${REGISTRY:?set the variable CHART_REGISTRY}" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          for chart in dist/*.tgz; do
            helm push "$chart" "oci://$REGISTRY/${GITHUB_REPOSITORY,,}/charts"
          done
        env:
          REGISTRY: ${{ vars.CHART_REGISTRY }}
          TOKEN: ${{ github.token }}
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
