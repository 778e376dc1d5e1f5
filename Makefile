# Building, `make dist` and `make test` need only Go. The other targets install their tools
# from conda-forge into TOOLS, with micromamba. To use a tool that you already
# have, name it: make lint GOLANGCI_LINT=golangci-lint

TOOLS         ?= $(CURDIR)/build/tools
MICROMAMBA    ?= micromamba
GOLANGCI_LINT ?= $(TOOLS)/lint/bin/golangci-lint
NVCC          ?= $(TOOLS)/cuda/bin/nvcc
QEMU          ?= $(TOOLS)/arm64/bin/qemu-execve-aarch64
SYSROOT       ?= $(TOOLS)/arm64/aarch64-conda-linux-gnu/sysroot
PYTHON        ?= $(TOOLS)/peers/bin/python
VIPS          ?= $(TOOLS)/peers/bin/vips
PHOTO         ?= $(TOOLS)/photo.jpg
BENCHFLAGS    ?=
PLATFORMS     ?= $(foreach os,linux darwin windows,$(os)/amd64 $(os)/arm64)

LINT_PACKAGES := golangci-lint=2.12.2
# Exact versions, since another compiler would change the committed fatbins.
CUDA_PACKAGES := cuda-version=12.4 cuda-nvcc-tools=12.4.131 cuda-nvcc-impl=12.4.131 \
	cuda-cudart-dev=12.4.127 cuda-driver-dev=12.4.127 cuda-cccl=12.4.127
ARM64_PACKAGES := qemu-execve-aarch64=10.2 sysroot_linux-aarch64=2.28
PEER_PACKAGES := python=3.12 'py-opencv=4.13=headless*' numpy=2.5 scipy=1.18 pillow=12 \
	scikit-image=0.26 libvips=8.18 mypy=1.20

export CGO_ENABLED := 0

# $(call own,TOOLS...) keeps those that this file installs.
own = $(filter $(TOOLS)/%,$1)
# $(call install,FOLDER,PACKAGES) makes one environment under TOOLS.
install = $(MICROMAMBA) create --yes --quiet --prefix $(TOOLS)/$1 --override-channels --channel conda-forge $2

# Those with assembly, and those whose tests reach it.
ASSEMBLY_PACKAGES := ./internal/simd ./kernels/... ./codec/...
# Those behind the tag cuda use cgo. They build against the headers and the stub library beside NVCC.
GORGONIA_PACKAGES := ./kernels/gorgonia ./samples/gorgonia
CUDA_TARGET = $(firstword $(wildcard $(dir $(shell command -v $(NVCC)))../targets/*-linux))
CUDA_CGO = CGO_ENABLED=1 CGO_CFLAGS=-I$(CUDA_TARGET)/include CGO_LDFLAGS=-L$(CUDA_TARGET)/lib/stubs
PYTHON_FILES = $(shell git ls-files --cached --others --exclude-standard '*.py')

.PHONY: build dist gallery test test-gpu lint generate kernels peers bench bench-gpu
.DELETE_ON_ERROR:

build:
	go build ./cmd/gpuimg

test:
	go test ./...
	go test -tags noasm $(ASSEMBLY_PACKAGES)

# An archive for each platform in build/dist. For fewer: make dist PLATFORMS=linux/amd64
dist:
	rm -rf build/dist
	go run ./internal/dist build/dist $(PLATFORMS)

# Runs the commands that the README shows under its pictures.
gallery: build
	for picture in dusk speckled page; do go run ./samples/draw $$picture docs/gallery/$$picture.png || exit; done
	cp docs/gallery/dusk.png samples
	grep -o '<code>gpuimg [^<]*' README.md | sed 's,<code>,../../,' | (cd docs/gallery && sh -ex)

.PHONY: test-arm64
# Emulation is slow, so name fewer tests if you can: make test-arm64 ARM64_TESTS='-run Blur ./filter'
# The tests that can open a GPU are linked dynamically, and need the C library in SYSROOT.
ARM64_TESTS ?= -short ./...
test-arm64: $(call own,$(QEMU) $(SYSROOT))
	GOOS=linux GOARCH=arm64 go test -exec '$(QEMU) -L $(SYSROOT)' -timeout 2h $(ARM64_TESTS)

# Fails, rather than skips, where there is no GPU. Some tests fill the card, so packages take turns.
test-gpu:
	GPUIMG_TEST_GPU=1 go test -p 1 -count=1 ./...

.PHONY: gorgonia test-gorgonia
# Links the package's tests and its sample into build/gorgonia. Only running them needs a GPU.
gorgonia: $(call own,$(NVCC))
	$(CUDA_CGO) go test -tags cuda -c -o build/gorgonia/ ./kernels/gorgonia
	$(CUDA_CGO) go build -tags cuda -o build/gorgonia/ ./samples/gorgonia

test-gorgonia: gorgonia
	GPUIMG_TEST_GPU=1 build/gorgonia/gorgonia.test

# Python is checked once `make peers` has run, or when PYTHON is given.
lint: $(call own,$(GOLANGCI_LINT) $(NVCC))
	go vet ./...
	go vet -tags noasm ./...
	GOARCH=arm64 go vet ./...
	$(GOLANGCI_LINT) run --build-tags manual ./cmd/...
	$(GOLANGCI_LINT) run ./...
	$(CUDA_CGO) $(GOLANGCI_LINT) run --build-tags cuda $(GORGONIA_PACKAGES)
	cd internal/asmgen && go vet ./... && $(GOLANGCI_LINT) run ./...
	$(if $(shell command -v $(PYTHON)),$(PYTHON) -m mypy --strict --ignore-missing-imports $(PYTHON_FILES),@echo 'Python not checked: run make peers')

generate:
	cd internal/asmgen && go generate ./...
	go run -tags manual ./cmd/gpuimg reference docs/reference.md

kernels: $(call own,$(NVCC))
	NVCC=$(NVCC) kernels/cuda/build.sh

# The outside implementations that tests and benchmarks compare against.
peers: $(call own,$(PYTHON) $(VIPS))

bench: build peers $(call own,$(PHOTO))
	go run ./bench -suite cpu,command,batch,sparse-cpu,sums-cpu,fft-cpu,auto-cpu,order-cpu,minplus-cpu,effects -python $(PYTHON) -vips $(VIPS) -photo $(PHOTO) $(BENCHFLAGS)

# Runs the python3 on PATH, which must have CuPy and OpenCV.
bench-gpu: build $(call own,$(PHOTO))
	go run ./bench -suite gpu,sparse-gpu,sums-gpu,fft-gpu,auto-gpu,order-gpu,minplus-gpu,devices -photo $(PHOTO) $(BENCHFLAGS)

$(TOOLS)/lint/bin/golangci-lint:
	$(call install,lint,$(LINT_PACKAGES))

$(TOOLS)/arm64/bin/qemu-execve-aarch64:
	$(call install,arm64,$(ARM64_PACKAGES))

$(TOOLS)/arm64/aarch64-conda-linux-gnu/sysroot: | $(TOOLS)/arm64/bin/qemu-execve-aarch64

$(TOOLS)/cuda/bin/nvcc:
	$(call install,cuda,$(CUDA_PACKAGES))

$(TOOLS)/peers/bin/python:
	$(call install,peers,$(PEER_PACKAGES))

$(TOOLS)/peers/bin/vips: | $(TOOLS)/peers/bin/python

$(TOOLS)/photo.jpg:
	mkdir -p $(TOOLS)
	cd $(TOOLS) && apt-get download lomiri-wallpapers-20.04
	dpkg-deb --fsys-tarfile $(TOOLS)/lomiri-wallpapers-*.deb | tar --extract --to-stdout --wildcards '*/Kleiber_*.jpg' >$@
	rm $(TOOLS)/lomiri-wallpapers-*.deb
