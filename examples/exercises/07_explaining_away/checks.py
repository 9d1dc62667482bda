def check(work, expect):
    hint = "noisy_or takes each cause's chance of working: {Rain: 0.9, Sprinkler: 0.8}."
    for r, s in [(0.2, 0.5), (0.5, 0.1), (0.05, 0.3)]:
        with_rain = r * (0.98 * s + 0.9 * (1 - s))
        chances = with_rain / (with_rain + (1 - r) * s * 0.8), 0.98 * r / (0.98 * r + 0.8 * (1 - r))
        expect(work.chances_of_rain, r, s, gives=chances, hint=hint)
