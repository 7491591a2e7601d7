"""The power planner: currents, a bundle and a duty cycle in; battery and panel out."""
