def check(work, expect):
    expect(
        work.value_of_forecast,
        1.0,
        gives=20.0,
        hint="Ask for value_of_information(Forecast, before=Place).",
    )
    expect(work.value_of_forecast, 0.8, gives=10.0, hint="The forecast is a child of the weather.")
    expect(
        work.value_of_forecast, 0.55, gives=0.0, hint="So poor a forecast never changes the choice."
    )
