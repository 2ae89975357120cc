"""One line on each term of art, shown in place by `{% term %}`."""

GLOSSARY = {
    "baseline": "The run’s first policy, which every other is compared with.",
    "challenger": "A policy that is compared with the baseline.",
    "decision": "One policy picks one tip for one user in one round.",
    "dwell": "How long the user looks at a tip before acting on it.",
    "gap closed": "How far a policy gets from picking at random (0%) to the oracle (100%).",
    "interval": "The range of true values that the data is compatible with. More users make it narrower.",
    "judge": "What says how a user reacts to a tip: done, snooze or dismiss, and after how long.",
    "oracle": "A reference that knows each user’s true preferences. No real policy can.",
    "persona": "A kind of user, with its own taste in tasks and times.",
    "policy": "A way of picking which task to show.",
    "propensity": "The probability that the policy had of picking this tip.",
    "regret": "The expected reward lost by not picking the best tip. Lower is better.",
    "reward": "The score that a user’s reaction earns a tip. Higher is better.",
    "round": "One turn, in which each user is shown one tip.",
    "scenario": "The personas and their mix, how tasks are generated, and the reward table.",
    "seed": "The number that fixes every random draw: the same seed gives the same world.",
    "smallest effect": "The least difference in reward per tip that would be worth acting on.",
    "tip": "The one task that a user is shown.",
    "verdict": "What the data supports for a challenger.",
}
