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
	$(BIN)/python -m benchmarks.bench $(OPTIONS)

.PHONY: ring-design-model ring-sketch-model

RING_MODEL := src/sketchsmith/rings/rendering/model
RING_WORK := runs/ring-model

ring-model: ring-design-model ring-sketch-model

ring-design-model: setup
	$(BIN)/sketchsmith ring dataset --out $(RING_WORK)/buffers --count 100 --test-count 12 --style buffers --patterns --pixels 800 --samples 9
	$(BIN)/sketchsmith train $(RING_WORK)/buffers --out $(RING_WORK)/design --config $(RING_MODEL)/design.toml
	$(BIN)/sketchsmith train $(RING_WORK)/buffers --out $(RING_WORK)/design-polish --config $(RING_MODEL)/design-polish.toml --init $(RING_WORK)/design
	cp $(RING_WORK)/design-polish/AtoB.onnx $(RING_MODEL)/design.onnx

ring-sketch-model: setup
	$(BIN)/sketchsmith ring dataset --out $(RING_WORK)/data --count 1200 --test-count 200 --style mixed
	$(BIN)/sketchsmith train $(RING_WORK)/data --out $(RING_WORK)/shapes --config $(RING_MODEL)/shapes.toml
	$(BIN)/sketchsmith train $(RING_WORK)/data --out $(RING_WORK)/polish --config $(RING_MODEL)/polish.toml --init $(RING_WORK)/shapes
	cp $(RING_WORK)/polish/AtoB.onnx $(RING_MODEL)/ring.onnx
