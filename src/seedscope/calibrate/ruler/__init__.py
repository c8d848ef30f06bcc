"""The scale from the ticks of a ruler, a tape or millimetre paper."""
