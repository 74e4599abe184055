from fractions import Fraction

import av
import numpy as np
import pytest
import toy
from PIL import Image, ImageSequence

import sketchsmith
from sketchsmith.images import read_frames
from sketchsmith.video.reading import Frame
from sketchsmith.video.stillness import held_still

RATE = Fraction(30000, 1001)


def moving_box(number, height=96, width=128):
    mask = np.zeros((height, width), bool)
    mask[8:40, 2 * number : 2 * number + 32] = True
    return toy.paint(mask, toy.INK, toy.PAPER)


def write_clip(path, sound="aac", count=30, turn=0, **shape):
    with av.open(str(path), "w") as output:
        first = moving_box(0, **shape)
        video = output.add_stream(
            "libx264", RATE, width=first.shape[1], height=first.shape[0], pix_fmt="yuv444p"
        )
        if turn:
            video.set_display_rotation(turn)
        audio = output.add_stream(sound, 44_100, layout="mono")
        for number in range(count):
            output.mux(video.encode(av.VideoFrame.from_ndarray(moving_box(number, **shape), format="rgb24")))
        tone = av.AudioFrame.from_ndarray(
            np.sin(np.arange(44_100, dtype=np.float32) / 9)[None] / 2, "flt", "mono"
        )
        tone.sample_rate, tone.pts = 44_100, 0
        output.mux([*video.encode(), *audio.encode(tone), *audio.encode()])
    return path


def read_back(path):
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
        rate = container.streams.video[0].guessed_rate
    with av.open(str(path)) as container:
        sound = list(container.decode(audio=0))
    return frames, rate, sound


@pytest.mark.parametrize(
    ("name", "codec", "out"),
    [("a.mp4", "aac", "b.mp4"), ("a.mov", "pcm_s16le", "b.webm"), ("a.avi", "mp3", "b.mkv")],
)
def test_a_video_keeps_its_frames_rate_and_sound(run, tmp_path, name, codec, out):
    assert not sketchsmith.translate(run, write_clip(tmp_path / name, codec), tmp_path / out).failed
    frames, rate, sound = read_back(tmp_path / out)
    assert (len(frames), float(rate)) == (30, pytest.approx(float(RATE), rel=0.01))
    assert frames[-1].time - frames[0].time == pytest.approx(29 / RATE, abs=0.002)
    assert sum(part.samples / part.sample_rate for part in sound) == pytest.approx(1, abs=0.08)
    assert sound[len(sound) // 2].to_ndarray().std() > 0.2
    expected = sketchsmith.load(run)(moving_box(20))
    assert np.abs(frames[20].to_ndarray(format="rgb24").astype(int) - expected).mean() < 4


def test_odd_sizes_and_a_phones_rotation_are_kept(run, tmp_path):
    (tmp_path / "in").mkdir()
    write_clip(tmp_path / "in" / "a.mp4", turn=90, height=95, width=127)
    (written,) = sketchsmith.translate(run, tmp_path / "in", tmp_path / "out").written
    frame = read_back(written)[0][0].to_ndarray(format="rgb24")
    expected = sketchsmith.load(run)(np.ascontiguousarray(np.rot90(moving_box(0, 95, 127))))
    assert (written.name, frame.shape) == ("a.mp4", (127, 95, 3))
    assert np.abs(frame.astype(int) - expected).mean() < 4


def test_an_animated_gif_keeps_each_frames_time(run, tmp_path):
    first, *others = (Image.fromarray(moving_box(10 * number)) for number in range(4))
    first.save(tmp_path / "a.gif", save_all=True, append_images=others, duration=[40, 200, 70, 500], loop=0)
    (written,) = sketchsmith.translate(run, tmp_path / "a.gif", tmp_path / "out").written
    with Image.open(written) as image:
        assert [frame.info["duration"] for frame in ImageSequence.Iterator(image)] == [40, 200, 70, 500]
    last = list(read_frames(written))[-1][0]
    assert np.abs(last.astype(int) - sketchsmith.load(run)(moving_box(30))).mean() < 3
    assert not sketchsmith.translate(run, tmp_path / "a.gif", tmp_path / "a.mp4").failed


def test_still_parts_stay_still_under_noise_and_moving_parts_move():
    random = np.random.default_rng(0)
    noisy = [(moving_box(n) + random.normal(0, 2, (96, 128, 3))).astype(np.uint8) for n in range(10)]
    held = [frame.picture for frame in held_still(Frame(picture, 0, 1) for picture in noisy)]
    assert (held[-1][56:] == held[0][56:]).all()
    assert np.abs(held[-1].astype(int) - moving_box(9)).max() < 12


def test_a_bad_video_is_named_and_leaves_nothing(run, tmp_path):
    clip = write_clip(tmp_path / "a.mp4")
    assert "must be one of" in sketchsmith.translate(run, clip, tmp_path / "b.png").failed[clip]
    clip.write_bytes(clip.read_bytes()[:900])
    assert "a.mp4" in sketchsmith.translate(run, clip, tmp_path / "b.mp4").failed[clip]
    assert list(tmp_path.iterdir()) == [clip]
