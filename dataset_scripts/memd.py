"""python dataset_scripts/memd.py FOLDER, then datasets.load_dataset(FOLDER, "hotel")."""

from absa_extract.data.corpora.to_parquet import export_script

if __name__ == "__main__":
    export_script("memd")
