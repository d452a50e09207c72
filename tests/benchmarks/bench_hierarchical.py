"""`hierarchical` against NumPyro's NUTS on the same model, and its growth with a study's size.

Exits non-zero if a target is missed.
"""

import resource
import sys
import time

import numpy as np
from simulated import FORMS, people_who_differ

import condlib
from condlib.conditionals.theories import PAPER_MODELS


def study(answers, people, tasks):
    data = people_who_differ(answers, people, tasks)[0].query("condition == '0000'")
    return condlib.read_responses(data.drop(columns="condition"), quiet=True)


def ours(data, model="mmt_deductive"):
    start = time.perf_counter()
    table = condlib.fit(data, model).parameters
    return time.perf_counter() - start, table


def nuts(data, graded):
    """Draws of deductive MMT's parameters, written out from docs/methods.md alone."""
    import jax
    import jax.numpy as jnp
    import numpyro
    from numpyro.distributions import Normal
    from numpyro.infer import MCMC, NUTS

    person, task = (data[name].astype(int).to_numpy() for name in ("participant", "task"))
    form, y = data.inference.map(FORMS.index).to_numpy(), data.response.to_numpy()
    value = np.floor(y / 10 + 0.5).astype(int)
    edges = np.r_[-1e3, np.arange(0.045, 1, 0.1), 1e3]

    def model():
        shared = numpyro.sample("shared", Normal(jnp.zeros((3, 1)), 2))
        cells = numpyro.sample("cells", Normal(shared + jnp.zeros(task.max() + 1), 1.5))
        loadings = numpyro.sample("loadings", Normal(jnp.zeros((3 + 4 * graded, 3)), 1.5))
        effects = (loadings @ numpyro.sample("z", Normal(jnp.zeros((3, person.max() + 1)))))[
            :, person
        ]
        r, f, a = jax.nn.sigmoid(cells[:, task] + effects[:3])
        q = jnp.choose(form, [r, r * (1 - a), r * f * (1 - a), r * f], mode="clip")
        p = (y == 100) * q + (y == 0) * (1 - q)
        if graded:
            prior = Normal(jnp.array([-1.5, -2.5, -2.5, -2.5]), jnp.array([1.5, 1.5, 1.5, 1]))
            noise = numpyro.sample("noise", prior)[:, None] + effects[3:]
            w = jax.nn.softmax(jnp.vstack([0 * q, noise[:3]]), axis=0)
            lower, upper = (
                jax.nn.sigmoid((edges[value + k] - q) / (0.01 + jnp.exp(noise[3]))) for k in (0, 1)
            )
            extreme = (value == 10) * q + (value == 0) * (1 - q)
            p = w[0] * (upper - lower) + w[1] * extreme + w[2] * (value == 5) + w[3] / 11
        numpyro.factor("answers", jnp.log(p + 1e-9).sum())

    start = time.perf_counter()
    sampler = MCMC(
        NUTS(model),
        num_warmup=1000,
        num_samples=1000,
        num_chains=4,
        chain_method="sequential",
        progress_bar=False,
    )
    sampler.run(jax.random.key(0))
    draws = np.array(jax.nn.sigmoid(sampler.get_samples()["cells"])).reshape(4000, -1)
    return time.perf_counter() - start, draws


def targets():
    ours(study("slider", 5, 1))  # imports
    for answers in ("yes/no", "slider"):
        small, many, long = (
            ours(study(answers, *size), PAPER_MODELS[0])[0]
            for size in [(30, 9), (300, 9), (30, 90)]
        )
        yield f"{answers}: seconds for 30 people and 9 tasks", small, 0, np.inf
        yield f"{answers}: time for ten times the people", many / small, 0, 3
        yield f"{answers}: time for ten times the tasks", long / small, 0, 15
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    yield "Peak gigabytes", peak / (1e9 if sys.platform == "darwin" else 1e6), 0, 1
    for answers in ("yes/no", "slider"):
        data = study(answers, 40, 4)
        (fast, table), (slow, draws) = ours(data), nuts(data, answers == "slider")
        gap = np.abs(table.value - np.median(draws, axis=0)) / draws.std(axis=0)
        yield f"{answers}: largest distance from NUTS, in posterior sds", gap.max(), 0, 0.5
        yield f"{answers}: speed-up over NUTS", slow / fast, 20, np.inf
    for own_answers, target in [(False, 1.48), (True, 1.31)]:
        protocol = condlib.Hierarchical(own_answers)
        result = condlib.leave_one_out(
            condlib.load_singmann_klauer(), PAPER_MODELS, protocol, n_jobs=-1
        )
        best = result.scores.groupby("model").log_score.mean().min()
        yield f"Best log score, own_answers={own_answers}", best, 0, target


if __name__ == "__main__":
    missed = False
    for name, value, low, high in targets():
        missed |= (miss := not low <= value <= high)
        print(f"{name}: {value:.4g}{' MISSED' * miss}", flush=True)
    sys.exit(missed)
