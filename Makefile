# `make demo` and `make test` need only Python 3.11+, make and a C++20 compiler. The rest goes into .venv.
PYTHON ?= python3
WERROR ?= OFF

BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
SOURCES := pyproject.toml CMakeLists.txt $(shell find cpp python -type f -not -name '*.pyc' -not -name '*.so')
CPP_FILES := $(filter %.cpp %.hpp,$(SOURCES))
PACKAGES = $$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')
# Installs a list from pyproject.toml, given its keys.
install_list = $(BIN)/python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))$(1), sep='\n')" \
	> $@.txt && $(BIN)/pip install -q -r $@.txt
# Builds the C++ tests in a folder and runs them, given more arguments for CMake and for CTest.
define test_cpp
$(BIN)/cmake -S . -B build/$(1) -G Ninja --log-level=WARNING -DLOCUSNET_TESTS=ON -DLOCUSNET_WERROR=$(WERROR) \
	-DCMAKE_PREFIX_PATH="$(PACKAGES)/cmeel.prefix" -DCMAKE_INSTALL_RPATH="$(PACKAGES)/scipy_openblas32/lib" \
	-DBLAS_LIBRARIES="$$(ls "$(PACKAGES)"/scipy_openblas32/lib/libscipy_openblas*)" -DLOCUSNET_BLAS_PREFIX=scipy_ $(2)
$(BIN)/cmake --build build/$(1)
OPENBLAS_NUM_THREADS=1 $(BIN)/ctest --test-dir build/$(1) --output-on-failure --parallel 2 $(3)
endef
COMMA := ,
sanitized = -DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_CXX_FLAGS="-O1 -g1 -fsanitize=$(1) -fno-sanitize-recover=all"
NOT_SANITIZED := --exclude-regex "install|example|mutant"

.PHONY: demo test sanitize test-python test-cpp lint format stub clean

demo: .venv/locusnet
	$(BIN)/locusnet demo --out demo --force

test: test-cpp test-python

test-python: .venv/locusnet .venv/extra-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto --maxprocesses 8 --dist loadfile

test-cpp: .venv/build-tools .venv/extra-test
	$(call test_cpp,cpp)

# Slow to compile, and so not a part of `make test`.
sanitize: .venv/build-tools .venv/extra-test
	$(call test_cpp,address,$(call sanitized,address$(COMMA)undefined),$(NOT_SANITIZED))
	$(call test_cpp,thread,$(call sanitized,thread),$(NOT_SANITIZED))

lint: .venv/locusnet .venv/extra-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)

format: .venv/extra-lint
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CPP_FILES)

# After a change to python/bindings.
stub: .venv/locusnet .venv/extra-lint
	$(BIN)/pybind11-stubgen locusnet._core -o python --enum-class-locations Shape:locusnet._core
	sed -i.old -e '/^__all__/d' -e 's/^reasons: list.*/reasons: list[str]/' python/locusnet/_core.pyi
	rm python/locusnet/_core.pyi.old
	$(BIN)/ruff check -q --fix-only --unsafe-fixes python/locusnet/_core.pyi
	$(BIN)/ruff format -q python/locusnet/_core.pyi

clean:
	rm -rf .venv build

.venv/build-tools: pyproject.toml
	$(PYTHON) -m venv .venv
	$(call install_list,['build-system']['requires'] + ['cmake'] + ['ninja'])
	touch $@

.venv/extra-%: .venv/build-tools
	$(call install_list,['project']['optional-dependencies']['$*'])
	touch $@

.venv/locusnet: .venv/build-tools $(SOURCES)
	@echo "Building locusnet; the first time takes a minute or two."
	$(BIN)/pip install -q --no-build-isolation . -Cbuild-dir=build/python -Ccmake.define.LOCUSNET_WERROR=$(WERROR)
	touch $@
