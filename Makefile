# `make demo` and `make test` need only Python 3.11+, make and a C++20 compiler. The rest goes into .venv.
PYTHON ?= python3
WERROR ?= OFF
# For `make check-release`: the oldest and the newest that are supported.
PYTHONS ?= python3.11 python3.14

ifndef VERBOSE
.SILENT:
endif
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export PIP_DISABLE_PIP_VERSION_CHECK := 1
BIN := .venv/bin
PACKAGES = $$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')
SOURCES := pyproject.toml CMakeLists.txt $(shell find cpp python -type f -not -name '*.pyc' -not -name '*.so')
CPP_FILES := $(filter %.cpp %.hpp,$(SOURCES))
COMMA := ,

# The extras that the goals need are installed by one call, so that `make -j` never runs two pips at once.
needs = $(if $(filter $(2),$(MAKECMDGOALS)),-$(1))
RELEASE := $(call needs,release,dist check-%)
EXTRAS := $(call needs,test,test% sanitize)$(call needs,lint,lint% format stub)$(call needs,docs,docs)$(RELEASE)
REQUIREMENTS := .venv/requirements$(EXTRAS)

# Beside `dist`, the other goals use its build and its repaired wheel: `make dist test` tests what would be released.
ifdef RELEASE
SOURCE := build/dist/source
BUILD := build/dist/cmake
WHEELS := dist
else
SOURCE := .
BUILD := build/python
WHEELS := $(BUILD)/wheel
endif

# Installs the requirements that a Python expression picks from `toml`, which is pyproject.toml.
install_list = $(BIN)/python -c "import tomllib; toml = tomllib.load(open('pyproject.toml', 'rb')); \
	print(*$(1), sep='\n')" > $@.txt && $(BIN)/pip install -q -r $@.txt

# Builds the C++ tests in a folder and runs them, given more arguments for CMake and for CTest.
define test_cpp
$(BIN)/cmake -S $(SOURCE) -B $(1) -G Ninja --log-level=WARNING -DLOCUSNET_TESTS=ON -DLOCUSNET_WERROR=$(WERROR) \
	-DCMAKE_INSTALL_RPATH="$(PACKAGES)/scipy_openblas32/lib" -DLOCUSNET_BLAS_PREFIX=scipy_ \
	-DBLAS_LIBRARIES="$$(ls "$(PACKAGES)"/scipy_openblas32/lib/libscipy_openblas*)" $(2) > /dev/null
$(BIN)/cmake --build $(1) -- --quiet
OPENBLAS_NUM_THREADS=1 $(BIN)/ctest --test-dir $(1) --output-on-failure --parallel 2 $(3)
endef
test_sanitized = $(call test_cpp,build/$(1),-DCMAKE_PREFIX_PATH="$(PACKAGES)/cmeel.prefix" -DCMAKE_BUILD_TYPE=Sanitize \
	-DCMAKE_CXX_FLAGS="-O1 -g1 -fsanitize=$(2) -fno-sanitize-recover=all",--exclude-regex "install|example|mutant")

.PHONY: demo test test-python test-cpp sanitize lint lint-sources lint-stub format stub docs
.PHONY: dist sdist check-dist check-release clean

demo: .venv/locusnet
	$(BIN)/locusnet demo --out demo --force

test: test-cpp test-python

test-python: .venv/locusnet
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto --maxprocesses 8 --dist loadfile

# In the wheel's own build folder, where the kernels are already compiled.
test-cpp: $(BUILD)/built $(REQUIREMENTS)
	$(call test_cpp,$(BUILD))

# Slow to compile, and so not a part of `make test`.
sanitize: $(REQUIREMENTS)
	$(call test_sanitized,address,address$(COMMA)undefined)
	$(call test_sanitized,thread,thread)

lint: lint-sources lint-stub

lint-sources: $(REQUIREMENTS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/mypy
	PYTHONPATH=python $(BIN)/lint-imports --no-cache
	PYTHONPATH=python $(BIN)/python tools/check_cycles.py

# Given the stub alone, because stubtest would otherwise type-check the whole package a second time. What pybind11
# gives every class is let pass by its message: an allowlist goes by name, and would excuse a missing class too.
lint-stub: .venv/locusnet
	mkdir -p build/stub/locusnet
	touch build/stub/locusnet/__init__.pyi
	cp python/locusnet/_core.pyi build/stub/locusnet
	! MYPYPATH=build/stub $(BIN)/stubtest --concise locusnet._core 2>&1 \
		| grep -vE 'metaclass differs|__init__ is inconsistent, stub does not have \*args'

format: $(REQUIREMENTS)
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CPP_FILES)

# After a change to python/bindings.
stub: .venv/locusnet
	$(BIN)/pybind11-stubgen locusnet._core -o python --enum-class-locations Shape:locusnet._core
	sed -i.old -e '/^__all__/d' -e 's/^reasons: list.*/reasons: list[str]/' python/locusnet/_core.pyi
	rm python/locusnet/_core.pyi.old
	$(BIN)/ruff check -q --fix-only --unsafe-fixes python/locusnet/_core.pyi
	$(BIN)/ruff format -q python/locusnet/_core.pyi

docs: .venv/locusnet
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

# An sdist and, from it, a manylinux wheel.
dist: $(BUILD)/built $(REQUIREMENTS)
	$(BIN)/auditwheel repair --wheel-dir dist $(BUILD)/wheel/*.whl 2> $(BUILD)/repair.log || ! cat $(BUILD)/repair.log
	ls dist/*

sdist: .venv/build-tools
	rm -rf dist build/dist
	mkdir -p dist build/dist/source
	$(BIN)/python -c 'from scikit_build_core.build import build_sdist; build_sdist("dist")'
	tar -xzf dist/*.tar.gz --strip-components 1 -C build/dist/source

check-dist: dist
	$(BIN)/python tools/check_archives.py
	$(BIN)/python tools/check_installs.py

check-release: dist
	$(BIN)/python tools/check_archives.py
	$(BIN)/python tools/check_installs.py $(PYTHONS)

clean:
	rm -rf .venv build dist

.venv/build-tools: pyproject.toml
	$(PYTHON) -m venv .venv
	$(call install_list,toml['build-system']['requires'] + ['cmake'] + ['ninja'])
	touch $@

$(REQUIREMENTS): .venv/build-tools
	echo "Installing requirements into .venv."
	$(call install_list,toml['project']['dependencies'] + [requirement for extra in '$(subst -, ,$(EXTRAS))'.split() \
		for requirement in toml['project']['optional-dependencies'][extra]])
	touch $@

$(BUILD)/built: .venv/build-tools $(SOURCES) $(if $(RELEASE),sdist)
	echo "Compiling locusnet; a whole build takes two to three minutes on two cores."
	rm -rf $(BUILD)/wheel
	$(BIN)/pip wheel -q --no-deps --no-build-isolation --wheel-dir $(BUILD)/wheel ./$(SOURCE) \
		-Cbuild-dir="$(CURDIR)/$(BUILD)" -Ccmake.define.LOCUSNET_WERROR=$(WERROR)
	touch $@

.venv/locusnet: $(BUILD)/built $(if $(RELEASE),dist) | $(REQUIREMENTS)
	$(BIN)/pip install -q --no-deps --force-reinstall $(WHEELS)/*.whl
	touch $@
