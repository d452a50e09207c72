import matplotlib.colors

import condlib


def test_users_models_keep_their_names_and_get_a_colour_each(small):
    def flat(p):
        return dict.fromkeys(["MP", "AC", "DA", "MT"], p)

    names = ["epsilon", "s_star", "c", "d", "e", "f", "g"]
    figure = condlib.leave_one_out(small, [condlib.model(flat, name=n) for n in names]).plot()
    (panel,) = figure.axes
    assert [text.get_text() for text in panel.get_yticklabels()] == names
    assert len({matplotlib.colors.to_hex(line.get_color()) for line in panel.lines}) == len(names)


def test_every_figure_of_simulated_answers_says_so():
    real = condlib.load_singmann_klauer(1, "inductive")
    drawn = condlib.fit(real, "mmt_deductive").simulate(6).query("inference != 'MT'")
    plain = condlib.read_responses(condlib.simulate("mmt_deductive", 6, 2), quiet=True)
    for data, simulated in [(real, False), (drawn, True), (plain, True)]:
        fit, result = condlib.fit(data, "mmt_deductive"), condlib.leave_one_out(data, "mfa")
        figures = [fit.plot(), fit.plot_parameters(), result.plot()]
        for figure in [*figures, condlib.plot_answers(data), condlib.plot_scores([result])]:
            assert figure.get_supxlabel().endswith("Simulated data") == simulated
