"""dalex's comparison of several models: their performance, and each one's permutation importance."""


def prepare(train, test, target, recipes):
    import dalex
    import lightgbm

    X, y = test.drop(columns=target), test[target]
    models = {
        name: lightgbm.LGBMClassifier(**settings).fit(train.drop(columns=target), train[target])
        for name, settings in recipes.items()
    }

    def compare():
        aucs = {}
        for name, model in models.items():
            explainer = dalex.Explainer(model, X, y, label=name, verbose=False)
            aucs[name] = float(explainer.model_performance().result["auc"].iloc[0])
            explainer.model_parts(random_state=0)
        return aucs

    return compare
