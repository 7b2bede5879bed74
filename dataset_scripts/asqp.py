"""python dataset_scripts/asqp.py FOLDER, then datasets.load_dataset(FOLDER, "rest15")."""

from absa_extract.data.corpora.to_parquet import export_script

if __name__ == "__main__":
    export_script("asqp")
