# Build with: rattler-build build --recipe packaging/conda --channel conda-forge --output-dir /some/other/folder
context:
  version: 0.1.0

package:
  name: dispatchprobe
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    env:
      EXTRA_CMAKE_OPTIONS: ${{ env.get("EXTRA_CMAKE_OPTIONS", default="") }}
    content:
      - >-
        cmake -B build -G Ninja $CMAKE_ARGS -DCMAKE_PREFIX_PATH="$PREFIX;$PREFIX/targets/$(uname -m)-linux"
        -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib -DDISPATCHPROBE_TESTS=OFF
        -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 $EXTRA_CMAKE_OPTIONS
      - cmake --build build --parallel "$CPU_COUNT"
      - cmake --install build --strip

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.22
    - ninja
    - cuda-version ${{ cuda_version }}.*
    - cuda-nvcc-impl
  host:
    - cuda-version ${{ cuda_version }}.*
    - cuda-crt-dev_${{ target_platform }}
    - cuda-cudart-dev
    - cuda-cupti-dev
    - cuda-nvtx-dev
    - cereal
    - cli11
    - elfutils
    - fmt
    - libarchive
    - libsqlite
    - ncurses
    - nlohmann_json
    - simdjson
    - tomlplusplus
    - zlib
    - zstd
    - zstd-static
  run:
    - cuda-cupti
  # No CUDA library is linked, so the package goes with whichever CUDA an environment already has.
  ignore_run_exports:
    from_package: [cuda-cudart-dev, cuda-cupti-dev, cuda-nvtx-dev, cuda-nvcc-impl, cuda-version]

tests:
  - requirements:
      run:
        - ${{ compiler("cxx") }}
        - cmake
        - ninja
    files:
      source: [tests/package/, tests/fixtures/formats/kineto.json]
    script:
      - dispatchprobe --version | grep -F "${{ version }}"
      - bash -ec 'source tests/package/checks.sh; check_installation "$PREFIX"'

about:
  summary: Says why the GPU waited, what to change and what that gains
  license: Apache-2.0
  license_file: [LICENSE, NOTICE]
