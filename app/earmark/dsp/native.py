from earmark.dsp.pitch.f0 import world as world
