units_stopped_units: []
