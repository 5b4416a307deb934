name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  version:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      version: ${{ steps.names.outputs.version }}
      registry: ${{ steps.names.outputs.registry }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: names
        name: Check that the tag is the version
        run: |
          version=$(.ci/version "$GITHUB_REF_NAME")
          echo "version=$version" >>"$GITHUB_OUTPUT"
          echo "registry=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_OUTPUT"

  test:
    needs: version
    permissions:
      contents: read
    uses: ./.github/workflows/test.yaml

  # Each architecture compiles on a runner of its own kind: under emulation it would take hours.
  images:
    needs: [version, test]
    strategy:
      matrix:
        include:
          - {architecture: amd64, runner: ubuntu-24.04}
          - {architecture: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    permissions:
      contents: read
      packages: write
    env:
      REGISTRY: ${{ needs.version.outputs.registry }}
      TAG: ${{ needs.version.outputs.version }}-${{ matrix.architecture }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          build() {
            docker build --target "$1" --tag "$REGISTRY/$2:$TAG" \
              --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
              --label "org.opencontainers.image.revision=$GITHUB_SHA" .
          }
          build operator firesteel-operator
          build engine firesteel
          build python firesteel-python
          build examples firesteel-examples
      - name: Run each
        run: |
          docker run --rm "$REGISTRY/firesteel-operator:$TAG" crds >/dev/null
          docker run --rm "$REGISTRY/firesteel:$TAG" sql -e "SELECT count(*) FROM range(10)"
          docker run --rm --entrypoint python3 "$REGISTRY/firesteel-python:$TAG" -c "import pyspark.sql.connect.session"
          docker run --rm "$REGISTRY/firesteel-examples:$TAG" pi 1000
      - name: Push
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          for image in firesteel{,-operator,-python,-examples}; do docker push "$REGISTRY/$image:$TAG"; done

  # The chart comes last, so that it never names an image that is not there.
  publish:
    needs: [version, images]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    env:
      REGISTRY: ${{ needs.version.outputs.registry }}
      VERSION: ${{ needs.version.outputs.version }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Publish the images for both architectures, and the chart
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          for image in firesteel{,-operator,-python,-examples}; do
            docker buildx imagetools create --tag "$REGISTRY/$image:$VERSION" "$REGISTRY/$image:$VERSION"-{amd64,arm64}
          done
          .ci/package-chart "$REGISTRY" "$RUNNER_TEMP"
          helm push "$RUNNER_TEMP/firesteel-$VERSION.tgz" "oci://$REGISTRY/charts"
