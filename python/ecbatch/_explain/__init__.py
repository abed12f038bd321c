"""Why a row fails to verify."""
