"""The AI Economist's keywords, and what takes their place here."""

from collections.abc import Container

# Theirs, ours, and what to know. Where we have no keyword, the note stands alone.
KEYWORDS = (
    (("episode_length",), "n_periods", "it counts tax periods, where theirs counts ticks"),
    (("period",), "period_length", ""),
    (("n_agents",), "n_workers", ""),
    (("planner_reward_type",), "welfare", '"equality_productivity" or "inverse_income_utility"'),
    (("rate_disc",), "rate_step", ""),
    (
        ("bracket_spacing", "n_brackets", "top_bracket_cutoff", "usd_scaling"),
        "bracket_cutoffs",
        "list the cutoffs, in coin",
    ),
    (("isoelastic_eta",), "eta", ""),
    (("energy_cost",), "labor_cost", ""),
    (("env_layout_file", "world_size"), "layout", "a name, a file or rows"),
    (("starting_agent_coin",), "starting_coin", ""),
    (("resource_regen_prob",), "regen_prob", ""),
    (("collect_labor",), "gather_labor", ""),
    (("payment", "payment_max_skill_multiplier"), "build_payments", "list each worker's"),
    (("fixed_four_skill_and_loc",), "start_positions", "the default is their fixed four"),
    (("full_observability", "mobile_agent_observation_range"), "worker_view", ""),
    (("skill_dist",), "", "set skills or skill_distribution, or in the world build_payments"),
    (("scenario_name", "components"), "", "the env id chooses the economy"),
    (
        ("tax_model", "disable_taxes", "fixed_bracket_rates", "saez_fixed_elas"),
        "",
        "give rates or a baseline planner to evaluate(), or to parallel_env() as planner=",
    ),
    (
        ("energy_warmup_constant", "energy_warmup_method"),
        "",
        'the Learning ids phase in the cost of labor, by learning={"labor_cost": ...}',
    ),
    (("max_bid_ask", "max_num_orders", "order_duration"), "", "they are fixed at 10, 5 and 50"),
    (
        ("flatten_observations", "flatten_masks"),
        "",
        "observations and action_masks() are always flat",
    ),
    (
        ("multi_action_mode_agents", "multi_action_mode_planner"),
        "",
        "a worker takes one action, and the planner one for each bracket",
    ),
    (("dense_log_frequency",), "", "record_episode() returns an episode's log"),
)


def hint(key: str, known: Container[str]) -> str | None:
    """What to use in place of one of their keywords, in an env that has the keywords `known`."""
    for theirs, ours, note in KEYWORDS:
        if key in theirs:
            where = "" if ours in known else " in GatherTradeBuild-v0"
            advice = [f"use {ours!r}{where}"] * bool(ours) + [note] * bool(note)
            return f"{key!r} is the AI Economist's keyword: {'; '.join(advice)}"
    return None
