PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint check-install check-notebook bench ring-model

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[train,metrics,trace,video,heic,dev]"
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target .venv/opencv4 "opencv-python-headless<5"
	touch $@

demo: setup
	$(BIN)/python -m sketchsmith.cli.demo $(OPTIONS)

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-install: setup
	$(BIN)/python .ci/check_install.py

check-notebook: setup
	$(BIN)/python .ci/check_notebook.py

bench: setup
	$(BIN)/python -m benchmarks.bench

RING_MODEL := src/sketchsmith/rings/rendering/model
RING_WORK := runs/ring-model

ring-model: setup
	$(BIN)/sketchsmith ring dataset --out $(RING_WORK)/data --count 1200 --test-count 200 --style mixed
	$(BIN)/sketchsmith train $(RING_WORK)/data --out $(RING_WORK)/shapes --config $(RING_MODEL)/shapes.toml
	$(BIN)/sketchsmith train $(RING_WORK)/data --out $(RING_WORK)/polish --config $(RING_MODEL)/polish.toml --init $(RING_WORK)/shapes
	cp $(RING_WORK)/polish/AtoB.onnx $(RING_MODEL)/ring.onnx
